#include "ir_model/input/PlainText.h"

#include "ir_model/input/Reproducer.h"
#include "ir_model/support/Failure.h"
#include "ir_model/trace/LineKinds.h"
#include "ir_model/trace/Lines.h"

#include <re2/re2.h>

namespace irscope {
namespace {

struct Start {
  std::size_t offset = 0;
  std::uint64_t line = 1;
  Language language = Language::Mlir;
};

std::optional<Language> languageOfComment(std::string_view line) {
  if (line.starts_with("//")) return Language::Mlir;
  if (line.starts_with(';')) return Language::LlvmIr;
  return std::nullopt;
}

/// At the top of a file less evidence will do: dropping IR is worse than reporting prose as damaged.
bool mayOpenMlirFile(std::string_view line) {
  static const RE2 opName(R"([a-zA-Z_]\w*(\.\w+)+( .*)?)", RE2::Latin1);
  static const RE2 fileName(R"(\S+\.(mlir|ll|txt|log|py|com)( .*)?)", RE2::Latin1);
  const re2::StringPiece text(line.data(), line.size());
  return line.ends_with('{') || (RE2::FullMatch(text, opName) && !RE2::FullMatch(text, fileName));
}

/// A diagnostic quotes a line of IR and points at it from the next.
bool isQuoted(std::string_view following) {
  const std::string_view next = unindented(takeLine(following));
  return next.starts_with('^') && next.find_first_not_of("^~ ") == std::string_view::npos;
}

std::optional<Start> findStart(std::string_view text) {
  Start run; // The comments and blank lines since the last line of prose.
  std::optional<Language> commentLanguage;
  std::uint64_t number = 1;
  for (std::string_view rest = text; !rest.empty(); ++number) {
    const std::string_view line = unindented(takeLine(rest));
    if (line.empty()) continue;
    std::optional<Language> language = line.starts_with("//") ? std::nullopt : languageStartedBy(line);
    if (!language && languageOfComment(line)) {
      commentLanguage = languageOfComment(line);
      continue;
    }
    if (!language && run.offset == 0 && mayOpenMlirFile(line)) language = commentLanguage.value_or(Language::Mlir);
    if (language && !isQuoted(rest)) return Start{run.offset, run.line, *language};
    run = {text.size() - rest.size(), number + 1};
  }
  if (run.offset == 0 && commentLanguage) return Start{0, 1, *commentLanguage};
  return std::nullopt;
}

/// IR that was pasted below some text often has more after it.
std::string_view withoutTrailingProse(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t lineStart = rest.find_last_of('\n', rest.size() - std::min<std::size_t>(rest.size(), 2)) + 1;
    const std::string_view line = rest.substr(lineStart);
    if (startsWithAny(line, {" ", "\t", "}", "#-}", ")"}) || languageStartedBy(line) || lineStart == rest.size())
      return rest;
    rest = rest.substr(0, lineStart);
  }
  return text;
}

llvm::Expected<PlainIr> messagesOnly(const SourceText& file) {
  constexpr std::size_t shownBytes = 4000;
  std::string_view rest = file.bytes();
  if (rest.find_first_not_of(" \t\n") == std::string_view::npos) return failure("{0} is empty", file.name());
  while (!rest.empty()) {
    const std::string_view fromHere = rest;
    const std::string_view line = takeLine(rest);
    if (!isDiagnostic(line) && !tellsOfCrash(line)) continue;
    const bool failed = contains(fromHere, "error: ") || tellsOfCrash(fromHere);
    return PlainIr{nullptr,
                   {{failed ? Severity::Error : Severity::Note,
                     llvm::formatv("{0} holds a compiler's messages but no IR:\n{1}", file.name(),
                                   llvm::StringRef(fromHere).take_front(shownBytes).rtrim())}}};
  }
  return failure("{0} holds neither MLIR, LLVM IR nor a pass log", file.name());
}

} // namespace

llvm::Expected<PlainIr> findIr(const SourceTextPtr& file) {
  const std::optional<Start> start = findStart(file->bytes());
  if (!start) return messagesOnly(*file);

  PlainIr found{.offset = start->offset};
  std::string_view text = file->bytes().substr(start->offset);
  SourceText::Provenance provenance{file->name(), start->language};
  if (start->offset > 0) {
    const std::size_t sizeWithProse = text.size();
    text = withoutTrailingProse(text);
    provenance.origins.push_back({0, start->line});
    const bool cutEnd = !llvm::StringRef(file->bytes()).take_back(sizeWithProse - text.size()).trim().empty();
    found.notices.push_back(
        {Severity::Note, llvm::formatv("{0}: the text above line {1}{2} is not IR and was left out", file->name(),
                                       start->line, cutEnd ? " and at the end" : "")});
  }
  if (const std::optional<std::string> pipeline = reproducerPipeline(text))
    found.notices.push_back(
        {Severity::Note, llvm::formatv("{0} is a crash reproducer for the pipeline {1}", file->name(), *pipeline)});
  found.text = std::make_shared<const SourceText>(text, file, std::move(provenance));
  return found;
}

} // namespace irscope
