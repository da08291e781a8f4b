#include "ir_model/input/Reproducer.h"

#include "ir_model/syntax/Fragments.h"

#include <re2/re2.h>

namespace irscope {

std::optional<std::string> reproducerPipeline(std::string_view text) {
  constexpr std::size_t searchedBytes = std::size_t{256} << 10;
  std::string pipeline;
  if (text.starts_with("// configuration:")) {
    static const RE2 flag(R"(^[^\n]*-pass-pipeline='([^'\n]*)')", RE2::Latin1);
    if (RE2::PartialMatch({text.data(), text.size()}, flag, &pipeline)) return pipeline;
  }
  const std::string_view tail = text.substr(text.size() - std::min(text.size(), searchedBytes));
  if (const std::size_t at = tail.rfind(" mlir_reproducer:"); at != std::string_view::npos) {
    static const RE2 entry(R"([\s{,]pipeline: *("(?:[^"\\\n]|\\.)*"))", RE2::Latin1);
    if (RE2::PartialMatch({tail.data() + at, tail.size() - at}, entry, &pipeline)) return unquoted(pipeline);
  }
  return std::nullopt;
}

} // namespace irscope
