#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <mutex>
#include <set>
#include <thread>

#include "base/error.h"
#include "memory/budget.h"
#include "memory/pool.h"
#include "schedule/morsel_queue.h"
#include "schedule/placement.h"
#include "schedule/worker_pool.h"

namespace swathe {
namespace {

constexpr uint32_t kWorkers = 16;

template <class Condition>
void wait_until(Condition condition) {
  while (!condition()) std::this_thread::yield();
}

size_t count_tasks_run(WorkerPool& pool, size_t tasks) {
  std::atomic<size_t> run = 0;
  pool.for_each(tasks, [&](size_t) { ++run; });
  return run;
}

/// Makes hwloc see a made-up machine.
class SyntheticMachine {
 public:
  explicit SyntheticMachine(const char* description) { setenv("HWLOC_SYNTHETIC", description, 1); }
  ~SyntheticMachine() { unsetenv("HWLOC_SYNTHETIC"); }
};

std::set<int> allowed_processors() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  std::set<int> processors;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &mask)) processors.insert(processor);
  }
  return processors;
}

/// The affinity mask of each of the pool's workers.
std::vector<std::set<int>> worker_masks(WorkerPool& pool) {
  std::vector<std::set<int>> masks(pool.thread_count());
  std::latch all_running(pool.thread_count());
  const auto step = [&](uint32_t lane, uint32_t) {
    masks[lane] = allowed_processors();
    all_running.arrive_and_wait();
    return LaneState::kDone;
  };
  pool.start(pool.thread_count(), step)->wait();
  return masks;
}

std::vector<size_t> drain(MorselQueue& queue, uint32_t node) {
  std::vector<size_t> claimed;
  while (const auto morsel = queue.claim(node)) claimed.push_back(*morsel);
  return claimed;
}

TEST(MorselQueue, GoesInOrderOnOneNode) {
  MorselQueue queue(4, 1, nullptr);
  EXPECT_EQ(drain(queue, 0), (std::vector<size_t>{0, 1, 2, 3}));
}

TEST(MorselQueue, PrefersTheHomeNodeAndThenSteals) {
  MorselQueue queue(7, 3, [](size_t morsel) { return morsel; });
  EXPECT_EQ(drain(queue, 1), (std::vector<size_t>{1, 4, 2, 5, 0, 3, 6}));
}

TEST(MorselQueue, ServesANodeThatHoldsNothing) {
  MorselQueue queue(2, 4, [](size_t) { return 2; });
  EXPECT_EQ(drain(queue, 3), (std::vector<size_t>{0, 1}));
}

TEST(MorselQueue, DoesNotListAHugeSeries) {
  MorselQueue queue(size_t{1} << 46, 4, [](size_t morsel) { return morsel; });
  EXPECT_EQ(queue.claim(3), 0U);
}

TEST(Placement, DealsWorkersToNodesInTurn) {
  // The last has a second kind of memory beside each node's own.
  for (const char* description : {"numa:4 core:2 pu:2", "package:4 [numa] core:4 pu:1",
                                  "package:2 l3:2 [numa] [numa] core:2 pu:2"}) {
    const SyntheticMachine machine(description);
    const Placement placement(kWorkers, Pinning::kAuto);
    ASSERT_EQ(placement.node_count(), 4U) << description;
    for (uint32_t worker = 0; worker < kWorkers; ++worker) {
      EXPECT_EQ(placement.node_of(worker), worker % 4);
    }
  }
}

TEST(Placement, CountsOnlyNodesThatHaveWorkers) {
  const SyntheticMachine machine("numa:4 core:2 pu:2");
  EXPECT_EQ(Placement(2, Pinning::kAuto).node_count(), 2U);
  EXPECT_EQ(Placement(kWorkers, Pinning::kOff).node_count(), 1U);
}

TEST(Placement, WorkersDrainTheirOwnNodeBeforeTheySteal) {
  const SyntheticMachine machine("numa:4 core:4 pu:1");
  WorkerPool pool(kWorkers, Pinning::kAuto);
  ASSERT_EQ(pool.node_count(), 4U);
  // Node 3 holds nothing, so its workers can only steal.
  const auto home = [](size_t morsel) -> uint32_t { return morsel % 3; };
  constexpr size_t kMorsels = 30'000;
  MorselQueue queue(kMorsels, pool.node_count(), home);
  std::vector<std::atomic<int>> claims(kMorsels);
  std::atomic<size_t> local_after_stealing = 0, stolen_by_idle_node = 0, first_claims_at_home = 0;
  std::latch all_started(kWorkers);
  const auto step = [&](uint32_t, uint32_t node) {
    std::optional<size_t> morsel = queue.claim(node);
    first_claims_at_home += home(*morsel) == node;
    all_started.arrive_and_wait();
    for (bool has_stolen = false; morsel; morsel = queue.claim(node)) {
      ++claims[*morsel];
      local_after_stealing += has_stolen && home(*morsel) == node;
      has_stolen |= home(*morsel) != node;
      stolen_by_idle_node += node == 3;
    }
    return LaneState::kDone;
  };
  pool.start(kWorkers, step)->wait();
  EXPECT_EQ(std::count(claims.begin(), claims.end(), 1), kMorsels);
  EXPECT_EQ(first_claims_at_home, 12U);
  EXPECT_EQ(local_after_stealing, 0U);
  EXPECT_GE(stolen_by_idle_node, 4U);
}

TEST(Placement, PinsEachWorkerToItsOwnProcessor) {
  const std::set<int> allowed = allowed_processors();
  WorkerPool pool(allowed.size(), Pinning::kOn);
  std::set<int> used;
  for (const std::set<int>& mask : worker_masks(pool)) {
    EXPECT_EQ(mask.size(), 1U);
    used.insert(mask.begin(), mask.end());
  }
  EXPECT_EQ(used, allowed);
  EXPECT_EQ(allowed_processors(), allowed);
}

TEST(Placement, StaysWithinTheAffinityMask) {
  const int only = *allowed_processors().rbegin();
  std::jthread([only] {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(only, &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    WorkerPool pool(4, Pinning::kOn);
    EXPECT_EQ(worker_masks(pool), std::vector(4, std::set{only}));
  }).join();
}

TEST(Placement, LeavesWorkersFreeWhenOff) {
  WorkerPool pool(2, Pinning::kOff);
  EXPECT_EQ(worker_masks(pool), std::vector(2, allowed_processors()));
}

TEST(WorkerPool, RunsEachTaskOnce) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  for (const size_t count : {0, 1, 2, 17, 5000}) {
    std::vector<int> runs(count);
    pool.for_each(count, [&](size_t i) { ++runs[i]; });
    EXPECT_EQ(runs, std::vector(count, 1));
  }
}

TEST(WorkerPool, RunsALaneOnOneThreadAtATime) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  std::vector<int> steps(3 * kWorkers);
  const auto step = [&](uint32_t lane, uint32_t) {
    return ++steps[lane] < 200 ? LaneState::kReady : LaneState::kDone;
  };
  pool.start(steps.size(), step)->wait();
  EXPECT_EQ(steps, std::vector(steps.size(), 200));
}

TEST(WorkerPool, AShortJobOvertakesAnEndlessOne) {
  for (const uint32_t workers : {1U, kWorkers}) {
    WorkerPool pool(workers, Pinning::kOff);
    std::atomic<size_t> steps = 0;
    const auto endless = pool.start(workers, [&](uint32_t, uint32_t) {
      ++steps;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      return LaneState::kReady;
    });
    wait_until([&] { return steps > workers; });
    EXPECT_EQ(count_tasks_run(pool, 50), 50U);
    const size_t before = steps;
    wait_until([&] { return steps > before; });
  }
}

TEST(WorkerPool, ServesManyCallersAtOnce) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  std::vector<std::jthread> callers;
  for (size_t caller = 0; caller < 8; ++caller) {
    callers.emplace_back([&] {
      for (size_t count = 0; count < 60; ++count) EXPECT_EQ(count_tasks_run(pool, count), count);
    });
  }
}

TEST(WorkerPool, APausedJobWaitsWithoutHoldingAWorker) {
  WorkerPool pool(1, Pinning::kOff);
  std::atomic<int> steps = 0;
  const auto job = pool.start(
      1, [&](uint32_t, uint32_t) { return ++steps == 1 ? LaneState::kPaused : LaneState::kDone; });
  EXPECT_EQ(count_tasks_run(pool, 10), 10U);
  EXPECT_EQ(steps, 1);
  job->resume();
  job->wait();
  EXPECT_EQ(steps, 2);
}

TEST(WorkerPool, AResumeDuringTheStepThatPausesIsNotLost) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  std::latch running(1), resumed(1);
  int steps = 0;
  const auto job = pool.start(1, [&](uint32_t, uint32_t) {
    if (++steps > 1) return LaneState::kDone;
    running.count_down();
    resumed.wait();
    return LaneState::kPaused;
  });
  running.wait();
  job->resume();
  resumed.count_down();
  job->wait();
  EXPECT_EQ(steps, 2);
}

TEST(WorkerPool, AnExceptionStopsItsJobAndNoOther) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  std::atomic<int> steps = 0;
  const auto failing = pool.start(kWorkers, [&](uint32_t lane, uint32_t) {
    if (lane == 0) return LaneState::kPaused;
    if (++steps >= 100) throw SqlError(ErrorCode::kDivisionByZero, "division by zero");
    return LaneState::kReady;
  });
  EXPECT_EQ(count_tasks_run(pool, 1000), 1000U);
  EXPECT_THROW(failing->wait(), SqlError);
  const int at_the_end = steps;
  EXPECT_EQ(count_tasks_run(pool, 1000), 1000U);
  EXPECT_EQ(steps, at_the_end);
}

TEST(WorkerPool, DestroyingAJobWaitsForItsRunningSteps) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  std::atomic<int> started = 0, ended = 0;
  auto job = pool.start(kWorkers, [&](uint32_t, uint32_t) {
    ++started;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    ++ended;
    return LaneState::kReady;
  });
  wait_until([&] { return started > 0; });
  job.reset();
  EXPECT_EQ(started, ended);
}

TEST(WorkerPool, AJobOutlivesItsPool) {
  int steps = 0;
  const auto job = WorkerPool(2, Pinning::kOff).start(1, [&](uint32_t, uint32_t) {
    return ++steps < 1000 ? LaneState::kReady : LaneState::kDone;
  });
  job->wait();
  EXPECT_EQ(steps, 1000);
}

TEST(WorkerPool, ChargesStepsToTheCallersBudget) {
  WorkerPool pool(kWorkers, Pinning::kOff);
  const auto budget = MemoryBudget::create(8 << 20);
  {
    const BudgetScope scope(budget.get());
    std::vector<Owner> held(64);
    EXPECT_THROW(pool.for_each(held.size(), [&](size_t i) { held[i] = allocate_bytes(1 << 20); }),
                 SqlError);
  }
  EXPECT_EQ(budget->used(), 0U);
}

TEST(WorkerPool, WorksInAForkedChild) {
  if (__has_feature(thread_sanitizer)) GTEST_SKIP() << "ThreadSanitizer allows no threads there";
  WorkerPool pool(4, Pinning::kOff);
  auto inherited = pool.start(4, [](uint32_t, uint32_t) {
    allocate_bytes(1 << 20);
    return LaneState::kReady;
  });
  const auto in_child = [&] {
    alarm(20);
    EXPECT_THROW(inherited->wait(), SqlError);
    inherited.reset();
    pool.for_each(100, [](size_t) { allocate_bytes(1 << 20); });
    EXPECT_EQ(count_tasks_run(pool, 100), 100U);
    _exit(HasFailure());
  };
  for (int i = 0; i < 5; ++i) {
    const pid_t child = fork();
    if (child == 0) in_child();
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(count_tasks_run(pool, 100), 100U);
}

}  // namespace
}  // namespace swathe
