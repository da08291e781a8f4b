#pragma once

#include <llvm/ADT/STLExtras.h>

#include <string_view>

// All that the reader knows of particular ops. It is consulted only where the syntax cannot decide.
namespace irscope::vocabulary {

/// Ops that are commonly written without their dialect and need not have results.
inline constexpr std::string_view bareOps[] = {"return",  "module",  "func",     "call",    "call_indirect", "yield",
                                               "br",      "cond_br", "assert",   "switch",  "store",         "dealloc",
                                               "DPUTask", "PPETask", "DataInfo", "rewrite", "replace",       "erase"};

/// Words that carry an op on although they start a line at the op's own indentation.
inline constexpr std::string_view continuations[] = {"at",     "attributes", "case", "default", "do",      "else", "to",
                                                     "step",   "into",       "on",   "across",  "applies", "loc",  "as",
                                                     "blocks", "threads",    "with", "from",    "in"};

/// `keyword(%x : type)` and `keyword(%x = %y)` hold operands, even where nothing has defined `%x` yet.
inline constexpr std::string_view operandClauses[] = {
    "ins",     "outs",         "waits",        "updates",       "inputs",         "outputs",       "input",
    "weights", "weight_table", "parent_input", "parent_output", "profiling_data", "enqueueTarget", "linear"};

/// In `linalg.map { arith.addf }` the braces hold the name of an op and are no region.
inline constexpr std::string_view opsWithPayloadName[] = {"linalg.map", "linalg.reduce"};

/// How the name of an op ends, in any case, that may stand alone between braces on one line, like a unit attribute.
inline constexpr std::string_view terminatorEndings[] = {"return", "yield", "terminator", ".end", ".output"};

/// A file's name above pasted IR is shaped like an op's.
inline constexpr std::string_view fileExtensions[] = {".mlir", ".txt", ".log", ".md", ".cpp", ".py", ".com"};

inline bool lists(llvm::ArrayRef<std::string_view> words, std::string_view word) {
  return llvm::is_contained(words, word);
}

} // namespace irscope::vocabulary
