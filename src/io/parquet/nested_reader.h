// Reads lists, structs and maps through libparquet's Arrow reader, which knows the many ways in
// which writers have laid them out, and takes over its arrays.
#pragma once

#include "io/parquet/chunk_reader.h"
#include "io/parquet/footer.h"

namespace swathe {

/// Gives a type to each column that is not one leaf. One that cannot have any stays unsupported.
void describe_nested_columns(const parquet::FileMetaData& metadata, std::span<FileColumn> columns);

/// The file and the footer must outlive the reader.
std::unique_ptr<ColumnReader> open_nested(const File& file, const Footer& footer, size_t group,
                                          size_t column);

}  // namespace swathe
