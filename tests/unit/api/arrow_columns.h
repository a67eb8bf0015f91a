// Hand-made Arrow batches of BIGINT or DOUBLE columns, flat or with a dictionary.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "vector/arrow_abi.h"

namespace swathe {

/// Owns all that its schema and batches point at.
template <class T>
class ArrowColumns {
 public:
  /// With `encoded`, the values are dictionaries, and each batch brings its codes.
  ArrowColumns(std::vector<std::pair<std::string, std::vector<T>>> columns, bool encoded = false)
      : columns_(std::move(columns)) {
    const char* format = std::is_same_v<T, double> ? "g" : "l";
    for (const auto& [name, values] : columns_) {
      ArrowSchema* plain = keep_schema({.format = format, .name = name.c_str()});
      fields_.push_back(
          encoded ? keep_schema({.format = "i", .name = name.c_str(), .dictionary = plain})
                  : plain);
    }
  }

  const ArrowSchema& schema() {
    return *keep_schema(
        {.format = "+s", .n_children = std::ssize(fields_), .children = fields_.data()});
  }

  ArrowArray& batch(std::vector<int32_t> codes = {}) {
    const std::vector<int32_t>& kept = codes_.emplace_back(std::move(codes));
    std::vector<ArrowArray*>& children = children_.emplace_back();
    for (const auto& [name, values] : columns_) {
      ArrowArray* plain = keep_array({.length = std::ssize(values)}, values.data());
      children.push_back(
          kept.empty()
              ? plain
              : keep_array({.length = std::ssize(kept), .dictionary = plain}, kept.data()));
    }
    return *keep_array({.length = children[0]->length,
                        .n_children = std::ssize(children),
                        .children = children.data()},
                       nullptr);
  }

 private:
  ArrowSchema* keep_schema(ArrowSchema schema) {
    schema.release = [](ArrowSchema* self) { self->release = nullptr; };
    return &schemas_.emplace_back(schema);
  }

  ArrowArray* keep_array(ArrowArray array, const void* values) {
    array.n_buffers = values ? 2 : 1;
    array.buffers = buffers_.emplace_back(std::vector<const void*>{nullptr, values}).data();
    array.release = [](ArrowArray* self) { self->release = nullptr; };
    return &arrays_.emplace_back(array);
  }

  std::vector<std::pair<std::string, std::vector<T>>> columns_;
  std::vector<ArrowSchema*> fields_;
  std::deque<ArrowSchema> schemas_;
  std::deque<ArrowArray> arrays_;
  std::deque<std::vector<ArrowArray*>> children_;
  std::deque<std::vector<const void*>> buffers_;
  std::deque<std::vector<int32_t>> codes_;
};

}  // namespace swathe
