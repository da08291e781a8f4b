#include "ir_model/diff/Summary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

namespace irscope {
namespace {

struct Part {
  std::uint32_t count = 0;
  ChangeKind kind = ChangeKind::Same;
  std::string_view opName;
};

void appendParts(std::vector<Part>& parts, const DiffCounts& counts, std::string_view opName) {
  for (const Part part :
       {Part{counts.added, ChangeKind::Added, opName}, Part{counts.removed, ChangeKind::Removed, opName},
        Part{counts.changed, ChangeKind::Changed, opName}, Part{counts.moved, ChangeKind::Moved, opName}})
    if (part.count > 0) parts.push_back(part);
}

std::string wordsFor(const Part& part) {
  return llvm::formatv("{0} {1}{2}{3}", part.count, part.opName, part.opName.empty() ? "" : " ", nameOf(part.kind));
}

} // namespace

std::string describe(const DiffCounts& counts) {
  std::vector<Part> parts;
  appendParts(parts, counts, {});
  return llvm::join(llvm::map_range(parts, wordsFor), ", ");
}

std::string summaryOf(const Diff& diff, std::size_t maxParts) {
  if (diff.isEmpty()) return "no differences";
  std::vector<Part> parts;
  for (const OpKindCounts& kind : diff.countsByOpKind()) appendParts(parts, kind.counts, kind.name);
  std::ranges::stable_sort(parts, std::greater(), &Part::count);

  std::vector<std::string> words;
  std::uint32_t leftOut = 0;
  for (const Part& part : parts) {
    if (words.size() < maxParts) {
      words.push_back(wordsFor(part));
    } else {
      leftOut += part.count;
    }
  }
  if (leftOut > 0) words.push_back(llvm::formatv("{0} more", leftOut));
  if (const std::size_t lines = diff.textChanges().size(); lines > 0) {
    const bool hasOps = !diff.snapshot(Side::Before)->ops().empty() || !diff.snapshot(Side::After)->ops().empty();
    words.push_back(llvm::formatv("{0} {1}{2} {3}", lines, lines == 1 ? "line" : "lines", hasOps ? " outside ops" : "",
                                  lines == 1 ? "differs" : "differ"));
  }
  return llvm::join(words, ", ");
}

} // namespace irscope
