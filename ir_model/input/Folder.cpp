#include "ir_model/input/Folder.h"

#include "ir_model/support/Failure.h"

#include <re2/re2.h>

#include <filesystem>

namespace irscope {
namespace {

struct NumberedFile {
  std::vector<std::uint64_t> counters;
  DumpFile file;
};

/// Reads MLIR's "1_0_cse.mlir", IREE's "model.3.flow.mlir", JAX's "jax_ir0007_jit_f_compile.mlir" and their like.
std::optional<NumberedFile> readName(const std::filesystem::path& path) {
  static const RE2 extension(R"((.*)\.(?:mlir|mlirbc|ll|mir|txt|log)(?:\.(?:gz|xz|zst|bz2))?)", RE2::Latin1);
  static const RE2 leadingCounter(R"((\d{1,18})[-_.])", RE2::Latin1);
  static const RE2 delimitedCounter(R"(.*\.(\d{1,18})\.(.*))", RE2::Latin1);
  static const RE2 firstCounter(R"(\D*(\d{1,18})[-_.]?(.*))", RE2::Latin1);
  std::string stem;
  if (!RE2::FullMatch(path.filename().string(), extension, &stem)) return std::nullopt;

  NumberedFile numbered{.file = {path.string()}};
  std::uint64_t counter = 0;
  re2::StringPiece rest(stem);
  while (RE2::Consume(&rest, leadingCounter, &counter)) numbered.counters.push_back(counter);
  std::string& stage = numbered.file.stage = std::string(rest);
  if (numbered.counters.empty()) {
    if (!RE2::FullMatch(stem, delimitedCounter, &counter, &stage) &&
        !RE2::FullMatch(stem, firstCounter, &counter, &stage))
      return std::nullopt;
    numbered.counters.push_back(counter);
  }
  if (stage.empty()) stage = stem;
  return numbered;
}

} // namespace

llvm::Expected<std::vector<DumpFile>> listDumpFiles(const std::string& folder) {
  std::vector<NumberedFile> numbered;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (std::error_code ignored; entry->is_regular_file(ignored))
      if (std::optional<NumberedFile> file = readName(entry->path())) numbered.push_back(std::move(*file));
  if (error) return failure("cannot list {0}: {1}", folder, error.message());
  if (numbered.empty())
    return failure("{0} holds no numbered dumps, such as those that -mlir-print-ir-tree-dir writes", folder);

  // A function's counters start with the count of passes that its module has been through.
  std::ranges::sort(numbered, {}, [](const NumberedFile& file) { return std::tie(file.counters, file.file.path); });
  std::vector<DumpFile> files;
  for (NumberedFile& file : numbered) files.push_back(std::move(file.file));
  return files;
}

} // namespace irscope
