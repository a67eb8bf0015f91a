// Turns a result into text a chunk at a time, so that output of any size streams.
#pragma once

#include <memory>
#include <string>

#include "swathe/result.h"

namespace swathe::shell {

enum class Format : uint8_t { kBox, kCsv, kJson, kMarkdown };

/// Each member appends to `out`, though it may hold rows back until a later call.
class Formatter {
 public:
  virtual ~Formatter() = default;
  virtual void begin(std::string& /*out*/) {}
  virtual void add(const Chunk& chunk, std::string& out) = 0;
  virtual void finish(std::string& /*out*/) {}
};

/// Only CSV ever holds raw control characters, and not if it is for a terminal.
std::unique_ptr<Formatter> make_formatter(Format format, std::vector<ResultColumn> columns,
                                          bool for_terminal);

}  // namespace swathe::shell
