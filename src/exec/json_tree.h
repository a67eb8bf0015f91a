// The JSON of a report, built in memory and then written.
//
// Destroying one allocates nothing, so a statement can run out of memory while it makes one.
// nlohmann::json allocates in its destructor, which would then end the process.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace swathe {

class TextColumn;

/// Writing and destroying recurse, so they need as deep a stack as building did.
class JsonTree {
 public:
  struct Member;

  /// Null.
  JsonTree() = default;
  template <std::integral T>
  JsonTree(T value)
      : text_(std::same_as<T, bool> ? (value ? "true" : "false") : std::to_string(value)) {}
  /// Null unless it is finite.
  JsonTree(double value);
  /// U+FFFD takes the place of bytes that are not UTF-8.
  JsonTree(std::string_view text);
  JsonTree(const std::string& text) : JsonTree(std::string_view(text)) {}
  template <class T>
  JsonTree(const std::vector<T>& items) : JsonTree(Kind::kArray) {
    for (const T& item : items) push_back(item);
  }
  /// An object, which keeps its members in order.
  JsonTree(std::initializer_list<Member> members);

  static JsonTree array() { return JsonTree(Kind::kArray); }
  static JsonTree object() { return JsonTree(Kind::kObject); }

  /// Adds the member if it is missing, which moves the others.
  JsonTree& operator[](std::string_view key);
  void update(std::initializer_list<Member> members);
  /// Makes a null an array.
  JsonTree& push_back(JsonTree item);

  /// Null if it is missing. That reads as false, zero or nothing.
  const JsonTree& operator[](std::string_view key) const;
  bool contains(std::string_view key) const { return &(*this)[key] != &kNull; }
  /// Of an array, or the values of an object.
  std::span<const JsonTree> items() const { return items_; }
  std::span<const std::string> keys() const { return keys_; }
  std::string_view text() const { return kind_ == Kind::kString ? text_ : std::string_view(); }
  double number() const;
  bool is_true() const { return kind_ == Kind::kLiteral && text_ == "true"; }

  std::string to_string(bool indents = true) const;

 private:
  enum class Kind : uint8_t { kLiteral, kString, kArray, kObject };

  explicit JsonTree(Kind kind) : kind_(kind) {}

  /// `margin` starts a line at this level, and is empty if all goes on one.
  void write(const std::string& margin, TextColumn& out) const;

  static const JsonTree kNull;

  Kind kind_ = Kind::kLiteral;
  std::string text_ = "null";
  std::vector<std::string> keys_;
  std::vector<JsonTree> items_;
};

struct JsonTree::Member {
  std::string_view key;
  JsonTree value;
};

}  // namespace swathe
