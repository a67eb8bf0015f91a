// Gives each distinct key a number, counting from zero, and keeps the keys. For one thread.
//
// It starts with the cheapest method and moves on when the data rules that out:
//
//   runs     The keys pack into words that never descend, so a group is a run of rows.
//   direct   The words are compact enough to index an array.
//   packed   The words go into a hash table.
//   general  The keys' hashes go into a hash table, and the keys are compared afterwards. One
//            dictionary vector has that done only once for each entry.
//
// Integers pack by their ranges. Dictionary vectors pack by a number given to each distinct entry.
#pragma once

#include "exec/aggregate/word_table.h"
#include "exec/key_packing.h"
#include "vector/concatenate.h"

namespace swathe {

class Grouper {
 public:
  enum class Method : uint8_t { kRuns, kDirect, kPacked, kGeneral };

  /// `spare_bytes` is the most that it spends on an array and on numbering, which take memory that
  /// does not depend on the number of groups.
  Grouper(size_t key_count, bool direct_addressing, uint64_t spare_bytes = UINT64_MAX);
  ~Grouper();

  /// `hashes` are none, or those that hash_rows() gives.
  Array<uint32_t> assign(std::span<const Vector> keys, uint32_t size,
                         std::span<const uint64_t> hashes = {});
  /// Makes room for so many groups, if they come to be hashed.
  void expect(uint32_t groups) { expected_groups_ = groups; }

  uint32_t group_count() const { return group_count_; }
  Method method() const { return method_; }
  /// Roughly what it holds. It measures the keys that are new since the last call.
  uint64_t bytes();

  struct Keys {
    std::vector<Vector> columns;
    Array<uint64_t> hashes;  ///< Empty unless they are at hand.
  };
  /// The keys of the groups, of which there must be some. The grouper starts again from none.
  Keys take_keys();

 private:
  class Numbering;

  std::optional<std::vector<Vector>> as_integers(std::span<const Vector> keys, bool must);
  bool widen_domains(std::span<const Vector> integers);
  std::optional<Vector> pack(std::span<const Vector> keys);
  bool suits_direct() const;
  void rebuild_index(Method method);
  void index_hashes();

  std::optional<Grouping> assign_runs(const Vector& words);
  Grouping assign_words(const Vector& words);
  Grouping enter_words(const Vector& words, uint32_t next_group);
  Grouping enter_hashes(const Vector& hashes);
  Array<uint32_t> assign_by_codes(const Vector& key);
  Array<uint32_t> assign_hashed(std::span<const Vector> keys, std::span<const uint64_t> hashes);
  bool hashes_tell_keys(std::span<const Vector> keys, std::span<const uint64_t> hashes);
  Selection find_strangers(std::span<const Vector> keys, const Grouping& grouping) const;
  void add_groups(std::span<const Vector> keys, const Selection& rows);
  std::vector<Vector> stored_keys(uint32_t begin, uint32_t end) const;

  bool direct_addressing_;
  uint64_t spare_bytes_;
  Method method_ = Method::kRuns;
  uint32_t group_count_ = 0;
  std::vector<VectorBuilder> keys_;
  uint32_t measured_groups_ = 0;
  uint64_t key_bytes_ = 0;  ///< Of those groups.

  std::vector<std::unique_ptr<Numbering>> numberings_;  ///< For the keys that are not integers.
  std::vector<KeyDomain> domains_;
  std::vector<uint8_t> times_grown_;
  std::optional<KeyPacking> packing_;

  int64_t last_word_ = -1;
  Array<uint32_t> direct_;  ///< By word: its group plus one, or zero.
  WordTable table_;
  uint32_t expected_groups_ = 0;
  bool hashes_are_exact_ = true;  ///< No two keys so far can have one hash.
  bool has_collided_ = false;     ///< Some group is in the table under another hash than its own.

  std::shared_ptr<const Vector> dictionary_;
  Array<uint32_t> groups_of_codes_;  ///< Plus one, or zero. The last is for NULL.
};

}  // namespace swathe
