// Finds and decompresses the pages of a column chunk, through libparquet. Snappy, the usual codec,
// has a faster decoder of our own.
//
// A page is read only when asked for, into pooled memory of its own, so vectors can point into it
// for as long as they like. Pages that are passed over cost only their headers. Within a list, what
// is called a row here is one of the entries that nested_reader.h describes.
#pragma once

#include "io/files/input.h"
#include "io/parquet/values.h"

namespace parquet {
class ReaderProperties;
}

namespace swathe {

/// For libparquet: our memory, and checksums verified.
const parquet::ReaderProperties& reader_properties();

/// Where a column chunk lies in its file.
struct ChunkLocation {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t rows = 0;
  int codec = 0;                   ///< An arrow::Compression::type.
  bool always_compressed = false;  ///< Works around a writer that flags its v2 pages wrongly.
};

/// The start of a page.
struct PagePosition {
  uint64_t offset = 0;
  uint64_t row = 0;
};

struct Page {
  bool is_dictionary = false;
  uint64_t first_row = 0;
  uint32_t count = 0;  ///< Rows, or a dictionary's entries.
  int encoding = 0;    ///< A parquet::Encoding::type.
  /// One byte for each row, or null if none is NULL.
  Owner validity;
  Owner definition;  ///< A level for each row, or null if all are the highest.
  Owner repetition;  ///< The same, or null outside lists.
  PageBytes values;
  PagePosition next;  ///< Where a search for later rows can start.
};

class LongPage;

class PageSource {
 public:
  /// The file and the format must outlive this.
  PageSource(const OpenFile& file, const ChunkLocation& location, const ValueFormat& format);
  ~PageSource();

  uint64_t rows() const { return location_.rows; }
  PagePosition start() const { return {location_.begin, 0}; }

  /// Searches from `from` for the page that holds `row`, but stops at a dictionary page. It
  /// may give only a part of a long page.
  Page find(PagePosition from, uint64_t row);

  /// The number of entries in the chunk's dictionary, or 0 if it has none.
  uint32_t dictionary_size();

 private:
  class Stream;

  ChunkLocation location_;
  const ValueFormat& format_;
  std::shared_ptr<Stream> stream_;
  std::unique_ptr<LongPage> long_page_;  ///< If the last page found was cut from one.
};

}  // namespace swathe
