// Where push meets pull: workers push a pipeline's morsels into a bounded buffer, and a caller
// pulls the batches out in order.
#pragma once

#include "exec/pipeline.h"

namespace swathe {

/// A result that is computed as it is pulled. Workers run only a bounded distance ahead of the
/// caller, and stop when the stream is destroyed.
class BatchStream {
 public:
  virtual ~BatchStream() = default;
  /// The next batch, never an empty one, or none at the end. After it throws, do not call it again.
  virtual std::optional<Batch> next() = 0;
  /// True only if next() has a batch that it need not compute or wait for.
  virtual bool is_ready() const { return false; }
};

/// An error is thrown where it stands among the rows, so a caller who stops earlier never meets it.
std::unique_ptr<BatchStream> stream_pipeline(Pipeline pipeline, const RunContext& context);

/// The stream's rows as one morsel, which runs on the caller and pulls only as far as it is read.
std::shared_ptr<const Producer> produce_lazily(std::unique_ptr<BatchStream> stream);

/// Skips `offset` rows, and destroys `input` as soon as it has given `count` more.
std::unique_ptr<BatchStream> limit_stream(std::unique_ptr<BatchStream> input, uint64_t offset,
                                          std::optional<uint64_t> count);

}  // namespace swathe
