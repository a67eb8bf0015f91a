#include "exec/json_tree.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "functions/json.h"

namespace swathe {

const JsonTree JsonTree::kNull;

JsonTree::JsonTree(double value) {
  if (std::isfinite(value)) text_ = fmt::format("{}", value);
}

JsonTree::JsonTree(std::string_view text) : kind_(Kind::kString), text_() {
  while (!text.empty()) {
    int32_t point = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &point);
    text_ += size > 0 ? text.substr(0, size) : "\uFFFD";
    text.remove_prefix(size > 0 ? size : 1);
  }
}

JsonTree::JsonTree(std::initializer_list<Member> members) : JsonTree(Kind::kObject) {
  update(members);
}

JsonTree& JsonTree::operator[](std::string_view key) {
  const size_t index = std::ranges::find(keys_, key) - keys_.begin();
  if (index == keys_.size()) {
    items_.resize(index + 1);
    keys_.emplace_back(key);
  }
  return items_[index];
}

void JsonTree::update(std::initializer_list<Member> members) {
  for (const auto& [key, value] : members) (*this)[key] = value;
}

JsonTree& JsonTree::push_back(JsonTree item) {
  kind_ = Kind::kArray;
  return items_.emplace_back(std::move(item));
}

const JsonTree& JsonTree::operator[](std::string_view key) const {
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? kNull : items_[found - keys_.begin()];
}

double JsonTree::number() const {
  double value = 0;
  std::from_chars(text_.data(), text_.data() + text_.size(), value);
  return value;
}

std::string JsonTree::to_string(bool indents) const {
  TextColumn out;
  write(indents ? "\n" : "", out);
  return std::string(out.pending());
}

void JsonTree::write(const std::string& margin, TextColumn& out) const {
  if (kind_ == Kind::kString) return write_json_string(text_, out);
  if (kind_ == Kind::kLiteral) return void(out << text_);
  const bool is_object = kind_ == Kind::kObject;
  const std::string inner = margin.empty() ? margin : margin + "  ";
  out << (is_object ? '{' : '[');
  for (size_t i = 0; i < items_.size(); ++i) {
    out << (i == 0 ? "" : ",") << inner;
    if (is_object) {
      write_json_string(keys_[i], out);
      out << (margin.empty() ? ":" : ": ");
    }
    items_[i].write(inner, out);
  }
  if (!items_.empty()) out << margin;
  out << (is_object ? '}' : ']');
}

}  // namespace swathe
