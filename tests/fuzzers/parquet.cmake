swathe_fuzzer(parquet SOURCES io/convert.cc io/parquet/chunk_reader.cc io/parquet/hybrid.cc
                              io/parquet/long_page.cc io/parquet/nested_reader.cc io/parquet/pages.cc
                              io/parquet/snappy.cc io/parquet/snappy_steps.cc
                              io/parquet/values.cc io/utf8.cc)
