#include "io/files/file_share.h"

#include <filesystem>

#include "io/files/find.h"
#include "io/files/system.h"
#include "io/files/table_source.h"
#include "io/lazy.h"
#include "storage/paged.h"

namespace swathe {
namespace {

/// Devices and inodes differ from one mount of a file system to the next. That of an object in S3
/// stands for its ETag.
uint64_t edition_of(const InputFile& file) {
  return file.is_remote() ? file.version().inode : file.version().modified_ns;
}

/// It has no "..", since `allowed_paths` would not let a task go up from the driver's own folder.
std::string path_for_tasks(const InputFile& file) {
  if (file.is_remote()) return file.path();
  std::string path = std::filesystem::absolute(file.path());
  constexpr std::string_view kUp = "/../";
  if (const size_t up = path.rfind(kUp); up != path.npos) {
    const size_t end = up + kUp.size() - 1;
    std::error_code error;
    const std::string folder = std::filesystem::canonical(path.substr(0, end), error);
    if (!error) path.replace(0, end, folder);
  }
  return path;
}

/// A subclass changes some of what another source gives.
class ForwardingSource : public Source, public Paged {
 public:
  explicit ForwardingSource(SourcePtr inner) : inner_(std::move(inner)) {}

  const Source& inner() const { return *inner_; }

  const Schema& schema() const override { return inner_->schema(); }
  uint64_t row_count() const override { return inner_->row_count(); }
  size_t split_count() const override { return inner_->split_count(); }
  std::unique_ptr<SplitReader> make_reader() const override { return inner_->make_reader(); }
  SplitBounds bounds(size_t split, size_t column) const override {
    return inner_->bounds(split, column);
  }
  ColumnStatistics statistics(size_t column) const override { return inner_->statistics(column); }
  Vector sample(size_t column) const override { return inner_->sample(column); }
  uint64_t page_bytes(size_t column) const override { return page_bytes_of(*inner_, column); }

 private:
  SourcePtr inner_;
};

struct Origin {
  std::vector<InputFile> files;
  std::vector<SourcePtr> sources;
  ReadRequest request;
  Lazy<FileTable> layout;
};

class ShareableTable final : public ForwardingSource {
 public:
  ShareableTable(SourcePtr table, std::shared_ptr<const Origin> origin,
                 std::vector<FileShare::StructField> fields = {})
      : ForwardingSource(std::move(table)),
        origin_(std::move(origin)),
        fields_(std::move(fields)) {}

  SourcePtr with_field(size_t column, size_t field) const override {
    SourcePtr wider = inner().with_field(column, field);
    if (!wider) return nullptr;
    std::vector<FileShare::StructField> fields = fields_;
    fields.push_back({column, field});
    return std::make_shared<ShareableTable>(std::move(wider), origin_, std::move(fields));
  }

  FileShare share(std::span<const size_t> splits) const {
    const auto& [files, sources, request, layout] = *origin_;
    const FileTable& table = layout.get([&] { return lay_out_table(files, sources, request); });
    const std::span<const Option> options = request.options.all();
    FileShare share{{options.begin(), options.end()}, table.schema, {}, fields_};
    size_t end = 0, left_out = 0;
    for (size_t i = 0; !splits.empty(); ++i) {
      end += sources[i]->split_count();
      if (splits[0] >= end) {
        left_out += sources[i]->split_count();
        continue;
      }
      const InputFile& file = files[i];
      share.files.push_back(
          {path_for_tasks(file), file.size(), edition_of(file), table.parts[i].columns});
      for (; !splits.empty() && splits[0] < end; splits = splits.subspan(1)) {
        share.splits.push_back(splits[0] - left_out);
      }
    }
    return share;
  }

 private:
  std::shared_ptr<const Origin> origin_;
  std::vector<FileShare::StructField> fields_;
};

/// Its statistics and its sample are those of the whole.
class SomeSplits final : public ForwardingSource {
 public:
  SomeSplits(SourcePtr whole, std::vector<size_t> splits)
      : ForwardingSource(std::move(whole)), splits_(std::move(splits)) {}

  const std::vector<size_t>& splits() const { return splits_; }

  uint64_t row_count() const override {
    return rows_.get([&] {
      // A reader of Parquet touches the file only when it is asked for a column.
      const std::unique_ptr<SplitReader> reader = inner().make_reader();
      uint64_t rows = 0;
      for (const size_t split : splits_) {
        reader->open(split);
        while (const uint32_t size = reader->advance(UINT32_MAX)) rows += size;
      }
      return rows;
    });
  }
  size_t split_count() const override { return splits_.size(); }
  std::unique_ptr<SplitReader> make_reader() const override {
    return std::make_unique<Reader>(inner().make_reader(), splits_);
  }
  SplitBounds bounds(size_t split, size_t column) const override {
    return inner().bounds(splits_[split], column);
  }

 private:
  class Reader final : public SplitReader {
   public:
    Reader(std::unique_ptr<SplitReader> whole, std::vector<size_t> splits)
        : whole_(std::move(whole)), splits_(std::move(splits)) {}

    void expect(const ScanHints& hints) override { whole_->expect(hints); }
    void open(size_t split) override { whole_->open(splits_[split]); }
    uint32_t advance(uint32_t max_rows) override { return whole_->advance(max_rows); }
    Vector read(size_t column, const Selection* rows) override {
      return whole_->read(column, rows);
    }
    StoredIntegers read_stored(size_t column, const Selection* rows) override {
      return whole_->read_stored(column, rows);
    }

   private:
    std::unique_ptr<SplitReader> whole_;
    std::vector<size_t> splits_;
  };

  std::vector<size_t> splits_;
  Lazy<uint64_t> rows_;
};

std::vector<InputFile> find_again(const FileShare& share, const ReadRequest& request,
                                  const ReadContext& context) {
  try {
    std::vector<InputFile> files = find_files(request, context);
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].size() != share.files[i].size ||
          edition_of(files[i]) != share.files[i].edition) {
        throw changed_error(files[i].path());
      }
    }
    return files;
  } catch (SqlError& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    throw std::move(error).with_hint("every node must find the same file at this path");
  }
}

}  // namespace

SourcePtr make_shareable_table(std::vector<InputFile> files, std::vector<SourcePtr> sources,
                               const ReadRequest& request, const FileFormat& format) {
  SourcePtr table = make_table_source(lay_out_table(files, sources, request));
  // Opening text takes a pass over all of it, and spooled bytes are known to this process alone.
  const auto is_spooled = [](const InputFile& file) { return file.version().inode == 0; };
  if (&format != &parquet_format() || std::ranges::any_of(files, is_spooled)) return table;
  const auto origin = std::make_shared<Origin>();
  origin->files = std::move(files);
  origin->sources = std::move(sources);
  origin->request = request;
  return std::make_shared<ShareableTable>(std::move(table), origin);
}

bool is_shareable(const Source& source) {
  return dynamic_cast<const ShareableTable*>(&source) != nullptr;
}

SourcePtr some_splits(const SourcePtr& source, std::vector<size_t> splits) {
  return std::make_shared<SomeSplits>(source, std::move(splits));
}

std::optional<FileShare> describe_share(const Source& source) {
  const auto* some = dynamic_cast<const SomeSplits*>(&source);
  if (!some) return std::nullopt;
  return dynamic_cast<const ShareableTable&>(some->inner()).share(some->splits());
}

SourcePtr open_share(const FileShare& share, const ReadContext& context) {
  ReadRequest request{.exact = true};
  for (const FileShare::File& file : share.files) request.patterns.push_back(file.path);
  for (const Option& option : share.options) {
    request.options.add(option.name, option.value, option.span);
  }
  const std::vector<SourcePtr> sources =
      parquet_format().open(find_again(share, request, context), request, context);
  FileTable table{share.schema};
  for (const FileShare::File& file : share.files) {
    table.parts.push_back({file.path, sources[table.parts.size()], file.columns});
  }
  SourcePtr source = make_table_source(std::move(table));
  for (const auto& [column, field] : share.fields) {
    source = source->with_field(column, field);
    SWATHE_CHECK(source != nullptr);
  }
  return some_splits(source, share.splits);
}

}  // namespace swathe
