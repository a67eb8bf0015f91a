// Each row group of each file is a split. A reader has one file open at a time, and touches a
// column only when it is read.
#include "io/parquet_source.h"

#include <cmath>

#include "base/names.h"
#include "io/parquet/chunk_reader.h"
#include "io/parquet/footer.h"
#include "io/pieces.h"
#include "storage/sample.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;

struct Part {
  std::string path;
  std::shared_ptr<const Footer> footer;
  std::vector<size_t> columns;  ///< The file's column for each of the source's.
};

struct Split {
  const Part* part;
  size_t group;
  uint64_t rows;
};

/// What a source shares with its readers.
struct Dataset {
  Schema schema;
  std::vector<Part> parts;
  std::vector<Split> splits;
  uint64_t rows = 0;
  mutable std::vector<DictionarySharer> sharers;
};

class Reader final : public SplitReader {
 public:
  explicit Reader(std::shared_ptr<const Dataset> data)
      : data_(std::move(data)), chunks_(data_->schema.size()) {}

  void open(size_t split) override {
    for (auto& chunk : chunks_) chunk.reset();
    const Split* next = &data_->splits[split];
    if (split_ && split_->part != next->part) file_.reset();
    split_ = next;
    begin_ = size_ = 0;
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += size_;
    return size_ = std::min<uint64_t>(max_rows, split_->rows - begin_);
  }

  Vector read(size_t column, const Selection* rows) override {
    const Field& field = data_->schema[column];
    const Part& part = *split_->part;
    const FileColumn& stored = part.footer->columns()[part.columns[column]];
    const uint32_t count = rows ? rows->size() : size_;
    if (count == 0) return Vector::from_values(field.type, {});
    if (stored.format.kind == Kind::kNull) return Vector::constant(Value::null(field.type), count);
    const File& input = file();
    try {
      if (stored.format.kind == Kind::kUnsupported) {
        throw SqlError(ErrorCode::kNotSupported, "{} are not supported",
                       stored.leaf < 0 ? "nested columns" : "decimals of over 38 digits");
      }
      auto& chunk = chunks_[column];
      if (!chunk) {
        chunk = std::make_unique<ChunkReader>(
            input, part.footer->locate(split_->group, part.columns[column]), stored.format,
            data_->sharers[column]);
      }
      return chunk->read(begin_, size_, count == size_ ? nullptr : rows);
    } catch (...) {
      rethrow_for_file(part.path, field.name);
    }
  }

 private:
  const File& file() {
    const Part& part = *split_->part;
    if (!file_) file_.emplace(part.path);
    if (file_->version() != part.footer->version()) {
      throw SqlError(ErrorCode::kIo, "\"{}\" changed while it was being read", part.path);
    }
    return *file_;
  }

  std::shared_ptr<const Dataset> data_;
  const Split* split_ = nullptr;
  std::optional<File> file_;
  std::vector<std::unique_ptr<ChunkReader>> chunks_;
  uint64_t begin_ = 0;
  uint32_t size_ = 0;
};

/// One row from each of `count` equal stretches of `size` rows, or all rows if there are no more.
/// Its place in the stretch varies, so that a period in the data does not bias the choice.
Selection spread_rows(uint32_t size, uint32_t count) {
  Selection rows(std::min(size, count));
  for (uint64_t i = 0; i < rows.size(); ++i) {
    const uint64_t begin = i * size / rows.size(), end = (i + 1) * size / rows.size();
    rows[i] = begin + hash_word(i + 1) % (end - begin);
  }
  return rows;
}

/// How many different values `draws` draws from `domain` equally likely ones are expected to give.
double expected_distinct(double domain, double draws) {
  return -domain * std::expm1(-draws / domain);
}

/// The inverse: the domain from which `draws` draws would give `distinct` different values.
double implied_domain(double distinct, double draws) {
  double low = distinct, high = 1e15;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (expected_distinct(middle, draws) < distinct ? low : high) = middle;
  }
  return low;
}

class ParquetSource final : public Source {
 public:
  explicit ParquetSource(std::shared_ptr<const Dataset> data) : data_(std::move(data)) {}

  const Schema& schema() const override { return data_->schema; }
  uint64_t row_count() const override { return data_->rows; }
  size_t split_count() const override { return data_->splits.size(); }
  std::unique_ptr<SplitReader> make_reader() const override {
    return std::make_unique<Reader>(data_);
  }
  SplitBounds bounds(size_t split, size_t column) const override {
    return claims(split, column).bounds;
  }

  ColumnStatistics statistics(size_t column) const override {
    const Type& type = schema()[column].type;
    ColumnStatistics result{.range = Range::none(), .nullable = false};
    for (size_t split = 0; split < split_count(); ++split) {
      const auto& [bounds, nullable] = claims(split, column);
      result.nullable |= nullable;
      if (bounds.all_null) continue;
      const bool known = type.is_integer_backed() && !bounds.min.is_null();
      result.range = result.range.unite(
          known ? Range{bounds.min.as_integer(), bounds.max.as_integer()} : type.range());
    }
    if (result.range.empty()) result.range = type.range();
    result.distinct =
        std::min(estimate_distinct(column), static_cast<double>(result.range.span()) + 1);
    return result;
  }

  /// Reaching a row costs its page and the chunk's dictionary, so the rows come from the first
  /// pages of a few row groups.
  Vector sample(size_t column) const override {
    constexpr uint64_t kLeastGroups = 8, kMostGroups = 64, kRowsToSearch = 128 << 10;
    const Type& type = schema()[column].type;
    if (row_count() == 0) return Vector::from_values(type, {});
    const bool whole = row_count() <= kSampleRows;
    const uint64_t groups_needed = kSampleRows * split_count() / row_count();
    const Selection splits = spread_rows(
        split_count(), whole ? kSampleRows : std::clamp(groups_needed, kLeastGroups, kMostGroups));
    const auto span_of = [&](uint32_t split) {
      return std::min(data_->splits[split].rows,
                      whole ? kSampleRows : kRowsToSearch / splits.size());
    };
    uint64_t searched = 0;
    for (const uint32_t split : splits) searched += span_of(split);

    Reader reader(data_);
    std::vector<Vector> pieces;
    for (const uint32_t split : splits) {
      const uint64_t span = span_of(split);
      const uint32_t count = std::clamp<uint64_t>(span * kSampleRows / searched, 1, span);
      const Part& part = *data_->splits[split].part;
      pieces.push_back(
          part.footer->sample(data_->splits[split].group, part.columns[column], span, count, [&] {
            return sample_or_nulls(type, count, [&] {
              const Selection rows = spread_rows(span, count);
              reader.open(split);
              reader.advance(span);
              return reader.read(column, &rows);
            });
          }));
    }
    return concatenate(pieces);
  }

 private:
  static bool is_readable(const Part& part, size_t column) {
    return part.footer->columns()[part.columns[column]].format.kind != Kind::kUnsupported;
  }

  const ChunkClaims& claims(size_t split, size_t column) const {
    const auto& [part, group, rows] = data_->splits[split];
    return part->footer->claims(group, part->columns[column]);
  }

  /// The number of row groups, itself included, that draw on the same values as `split`.
  size_t count_overlapping(size_t split, size_t column) const {
    const SplitBounds& own = claims(split, column).bounds;
    size_t count = 0;
    for (size_t i = 0; i < split_count(); ++i) {
      const SplitBounds& other = claims(i, column).bounds;
      count += own.max.is_null() || other.max.is_null() ||
               (compare(other.min, own.max) < 0 && compare(own.min, other.max) < 0) ||
               (own.min == other.min && own.max == other.max);
    }
    return count;
  }

  /// The size of one row group's dictionary tells how many values it draws on. Row groups whose
  /// bounds overlap draw on the same ones, and the others on more of their own.
  double estimate_distinct(size_t column) const {
    if (split_count() == 0) return 0;
    const size_t split = (split_count() - 1) / 2;
    const auto& [part, group, rows] = data_->splits[split];
    if (!is_readable(*part, column)) return 0;
    double in_group = 0;
    try {
      in_group = part->footer->distinct_values(part->path, group, part->columns[column]);
    } catch (const std::exception&) {
      return 0;  // A damaged column is an error only for a query that reads it.
    }
    if (in_group == 0) return 0;
    const double clusters = static_cast<double>(split_count()) / count_overlapping(split, column);
    const double domain = implied_domain(in_group, rows);
    return std::round(clusters * expected_distinct(domain, row_count() / clusters));
  }

  std::shared_ptr<const Dataset> data_;
};

/// Finds each of the first file's columns in `part`: in the same place, or else by its name.
std::vector<size_t> match_columns(const Part& first, const Part& part) {
  const std::vector<FileColumn>&wanted = first.footer->columns(), &own = part.footer->columns();
  const auto mismatch = [&](const std::string& problem) {
    return SqlError(ErrorCode::kTypeMismatch, "\"{}\" does not match \"{}\": {}", part.path,
                    first.path, problem);
  };
  std::vector<size_t> places;
  for (const FileColumn& column : wanted) {
    auto found = own.begin() + std::min(places.size(), own.size());
    if (found == own.end() || found->name != column.name) {
      found = std::ranges::find(own, column.name, &FileColumn::name);
    }
    if (found == own.end()) {
      found = std::ranges::find_if(own, [&](auto& c) { return same_name(c.name, column.name); });
    }
    if (found == own.end()) throw mismatch(fmt::format("it has no column \"{}\"", column.name));
    places.push_back(found - own.begin());
  }
  if (own.size() != wanted.size()) {
    throw mismatch(fmt::format("it has {} columns rather than {}", own.size(), wanted.size()));
  }
  return places;
}

/// The type that holds the column's values in every file.
Type common_type(std::span<const Part> parts, size_t column) {
  std::optional<Type> common;
  for (const Part& part : parts) {
    const FileColumn& stored = part.footer->columns()[part.columns[column]];
    const Type& type = stored.format.type;
    if (stored.format.kind == Kind::kNull || type == common) continue;
    if (common && !(common->is_integer() && type.is_integer())) {
      throw SqlError(ErrorCode::kTypeMismatch,
                     "column \"{}\" is {} in \"{}\" but {} in the files before it", stored.name,
                     type.to_string(), part.path, common->to_string());
    }
    if (!common || type.range().contains(common->range())) common = type;
  }
  return common.value_or(TypeId::kText);
}

}  // namespace

SourcePtr open_parquet(std::span<const std::string> patterns) {
  if (patterns.empty()) throw SqlError(ErrorCode::kInvalidArgument, "the list of files is empty");
  auto data = std::make_shared<Dataset>();
  for (const std::string& path : expand_paths(patterns)) {
    Part& part = data->parts.emplace_back(Part{path, Footer::of(File(path))});
    part.columns = match_columns(data->parts[0], part);
  }
  for (const FileColumn& column : data->parts[0].footer->columns()) {
    data->schema.push_back({column.name, common_type(data->parts, data->schema.size())});
  }
  data->sharers = std::vector<DictionarySharer>(data->schema.size());
  for (const Part& part : data->parts) {
    const std::vector<uint64_t>& group_rows = part.footer->group_rows();
    for (size_t group = 0; group < group_rows.size(); ++group) {
      if (group_rows[group] > 0) data->splits.push_back({&part, group, group_rows[group]});
      data->rows += group_rows[group];
    }
  }
  return std::make_shared<ParquetSource>(std::move(data));
}

}  // namespace swathe
