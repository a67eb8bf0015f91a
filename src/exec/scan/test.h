// One lane's use of a scan's condition, and its record there.
#pragma once

#include "exec/fused/predicate.h"
#include "exec/scan/condition.h"
#include "exec/scan/window.h"

namespace swathe {

class ScanTest {
 public:
  /// `compiled` is null, or the loop for the condition's predicate.
  ScanTest(const ScanCondition& condition, FusedLoop* compiled);

  void run(ScanWindow& window);

  /// Time for each row that it rejects.
  double rank() const { return condition_->cost * (tested_ + 2) / (tested_ - passed_ + 1); }

 private:
  /// Drops the strings that have a wrong size, if that is cheap. True if nothing is left to test.
  bool decide_by_size(ScanWindow& window) const;
  void test_values(ScanWindow& window);
  void test_predicate(ScanWindow& window, std::span<uint8_t> mask);
  void test_membership(const StoredIntegers& stored, std::span<uint8_t> mask);
  void test_entries(const std::shared_ptr<const Vector>& dictionary, int64_t base);
  void keep_members(const Vector& offsets, int64_t base, std::span<uint8_t> mask) const;

  const ScanCondition* condition_;
  std::unique_ptr<Predicate> predicate_;
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<const Vector> members_;  ///< Whether each of its entries is in the set.
  double tested_ = 0;
  double passed_ = 0;
  uint32_t rest_ = 0;
};

}  // namespace swathe
