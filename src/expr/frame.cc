#include "expr/frame.h"

namespace swathe {

Frame::Frame(Frame& parent, RowMask kept, Strategy strategy)
    : size_(parent.size_),
      parent_(&parent),
      kept_(std::move(kept)),
      masked_(parent.masked_ || strategy == Strategy::kMask) {
  if (strategy == Strategy::kMask) return;
  rows_ = select_set(kept_.bytes());
  size_ = rows_.size();
}

uint32_t Frame::count_reached() const {
  if (!masked_) return size_;
  return parent_->masked_ ? rows_in_root().count() : kept_.count();
}

const Vector* Frame::find_own(NodeId id, const Node& node) const {
  if (batch_ && node.op == Op::kColumn) return &batch_->columns[node.index];
  for (const auto& [bound, value] : values_) {
    if (bound == id) return &value;
  }
  return nullptr;
}

const Vector* Frame::find(NodeId id, const Node& node) {
  if (const Vector* own = find_own(id, node)) return own;
  const Vector* above = parent_ ? parent_->find(id, node) : nullptr;
  return above ? &bind(id, from_parent(*above)) : nullptr;
}

const Vector* Frame::peek(NodeId id, const Node& node) const {
  const Vector* own = find_own(id, node);
  return own || !parent_ ? own : parent_->peek(id, node);
}

const Vector& Frame::bind(NodeId id, Vector value) {
  return values_.emplace_front(id, std::move(value)).second;
}

Vector Frame::from_parent(const Vector& values) const {
  return rows_.empty() ? null_outside(values, kept_) : filter(values, kept_, rows_);
}

Vector Frame::from_root(const Vector& values) const {
  return parent_ ? from_parent(parent_->from_root(values)) : values;
}

Vector Frame::to_parent(Vector values) const {
  return rows_.empty() ? std::move(values) : scatter(values, rows_, parent_->size_);
}

RowMask Frame::to_parent(const RowMask& rows) const {
  return rows_.empty() ? rows & kept_ : scatter(rows, rows_, parent_->size_);
}

RowMask Frame::rows_in_root() const {
  RowMask rows = kept_;
  for (const Frame* frame = parent_; frame->parent_; frame = frame->parent_) {
    rows = frame->to_parent(rows);
  }
  return rows;
}

Frame& Frame::root() const { return parent_ ? parent_->root() : const_cast<Frame&>(*this); }

const Frame::Partial* Frame::find_partial(NodeId id) const {
  const std::vector<Partial>& partials = root().partials_;
  const auto found = std::ranges::find(partials, id, &Partial::node);
  return found == partials.end() ? nullptr : &*found;
}

void Frame::add_partial(NodeId id, const Vector& values) {
  Partial added{id, values, rows_in_root()};
  for (const Frame* frame = this; frame->parent_; frame = frame->parent_) {
    added.values = frame->to_parent(std::move(added.values));
  }
  std::vector<Partial>& partials = root().partials_;
  const auto before = std::ranges::find(partials, id, &Partial::node);
  if (before == partials.end()) return partials.push_back(std::move(added));
  *before = {id, choose(added.known, added.values, before->values), added.known | before->known};
}

}  // namespace swathe
