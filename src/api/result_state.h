// One run of a statement's rows, behind both Result and its Arrow stream.
#pragma once

#include <deque>

#include "api/outcome.h"
#include "api/session.h"
#include "base/fork.h"
#include "swathe/error.h"
#include "swathe/result.h"

namespace swathe::api {

/// A statement that has run or been planned. Every run of its rows shares this.
struct ResultOrigin {
  std::shared_ptr<const Session> session;
  std::shared_ptr<const std::string> sql;
  Outcome outcome;
};

/// Safe for any thread. Members throw only Error, but for the constructor.
class ResultState {
 public:
  /// Computes the first batch, so that most errors surface where the statement is run.
  ResultState(std::shared_ptr<const ResultOrigin> origin, RunContext context);
  ~ResultState();

  const std::shared_ptr<const ResultOrigin>& origin() const { return origin_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  /// The session's `timezone` when the statement ran.
  const std::string& zone() const { return zone_; }
  MemoryBudget* budget() const { return origin_->session->budget(); }

  /// The next batch, which is taken, and then those that workers have ready, which are not.
  struct Upcoming {
    uint64_t number;  ///< Of the first, among all of the result's.
    std::vector<Batch> batches;
    // The statement's, for work on the batches. Both are set if there are several.
    std::shared_ptr<WorkerPool> pool;
    std::shared_ptr<const Cancellation> cancellation;
  };

  std::optional<Batch> next();
  /// Gives only one batch if its number is below `known`, and none at the end.
  Upcoming next_with_preview(uint64_t known);
  void materialize();

 private:
  /// Adds a batch to `ready_`, or ends the stream.
  void pull();
  /// Pulls until `count` batches are ready or there are no more, and remembers an error.
  void fill(size_t count);
  Batch take();

  // The stream is last, so that it stops before anything that it uses goes away.
  std::shared_ptr<const ResultOrigin> origin_;
  const std::string zone_;
  std::vector<ResultColumn> columns_;
  AbandonableMutex mutex_;
  RunContext context_;
  std::deque<Batch> ready_;
  uint64_t taken_count_ = 0;
  std::optional<Error> failure_;
  std::unique_ptr<BatchStream> stream_;
};

}  // namespace swathe::api
