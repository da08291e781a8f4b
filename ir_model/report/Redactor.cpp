#include "ir_model/report/Redactor.h"

#include "ir_model/reader/Reader.h"
#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

#include <re2/re2.h>

namespace irscope {
namespace {

/// Short lists of integers are shapes, strides and permutations, without which the IR means something else.
constexpr std::size_t mostIntegers = 16;
/// Arrays and plain lists hold such things more often than tensors do.
constexpr std::size_t mostIntegersInArray = 64;
constexpr std::size_t mostFloatsInArray = 8;
constexpr std::size_t longestDataString = 20;
/// A deeper list is left out unread: looking into each of its levels would take quadratic time.
constexpr int deepestList = 32;

struct Numbers {
  std::size_t count = 0;
  bool hasFloat = false;
  bool hasString = false;
  bool hasOther = false; ///< Values, symbols, aliases or named fields.
};

/// Of the list up to the bracket that closes it. Looks no further than is needed to call it long.
Numbers numbersIn(std::string_view list) {
  Numbers numbers;
  Lexer lexer(list);
  int depth = 0;
  for (Token token = lexer.next(); token && numbers.count <= mostIntegersInArray; token = lexer.next()) {
    depth += (token.kind == TokenKind::Open) - (token.kind == TokenKind::Close);
    if (depth < 0) break;
    if (depth > deepestList) return {.count = mostIntegersInArray + 1};
    const bool isNumber = token.kind == TokenKind::Number;
    numbers.count += isNumber || token.text == "true" || token.text == "false";
    numbers.hasFloat |= isNumber && token.text.find_first_of(".x") != std::string_view::npos;
    numbers.hasString |= token.kind == TokenKind::String;
    numbers.hasOther = llvm::is_contained({TokenKind::Value, TokenKind::Symbol, TokenKind::Attribute}, token.kind) ||
                       token.text == "=";
    if (numbers.hasString || numbers.hasOther) break;
  }
  return numbers;
}

bool isTensorOfWeights(std::string_view elements) {
  const Numbers numbers = numbersIn(elements);
  return numbers.hasString || numbers.count > (numbers.hasFloat ? 1 : mostIntegers);
}

bool isListOfWeights(std::string_view elements, std::size_t mostFloats) {
  const Numbers numbers = numbersIn(elements);
  return !numbers.hasString && !numbers.hasOther &&
         numbers.count > (numbers.hasFloat ? mostFloats : mostIntegersInArray);
}

/// Hexadecimal, Base64, or raw bytes written with escapes.
bool isEncodedData(std::string_view literal) {
  if (literal.size() <= longestDataString) return false;
  static const RE2 data(R"re(^"(0x|[A-Za-z0-9+/]{200})|\\[01][0-9B-F].{0,8}\\[01][0-9B-F])re", RE2::Latin1);
  return RE2::PartialMatch({literal.data(), literal.size()}, data);
}

/// Cuts every path in prose down to its last part.
std::string withoutFolders(std::string text) {
  if (text.find_first_of("/\\") == std::string::npos) return text;
  const std::string start = R"((^|[\s"'`(=\[<,;]|file:/*))";
  // A folder's name may hold spaces, but what follows a file name or starts like an option is no longer the path.
  const std::string folder = R"((?:[^/\\\s"':]+|[^/\\\s"':.]+(?: [^/\\\s"':.-][^/\\\s"':]*){1,3}))";
  static const RE2 home(start + "/(?:home|Users)/(?:" + folder + R"((/)|[^/\s"':]+))", RE2::Latin1);
  static const RE2 absolute(start + R"((?:~?/|[A-Za-z]:[/\\]+|\\\\)(?:)" + folder + R"([/\\]+)+)", RE2::Latin1);
  static const RE2 relative(start + R"((?:[^/\s"'`(=\[<,;:]+/)+([^/\s"':]*\.[A-Za-z]))", RE2::Latin1);
  RE2::GlobalReplace(&text, home, R"(\1~\2)");
  RE2::GlobalReplace(&text, absolute, R"(\1)");
  RE2::GlobalReplace(&text, relative, R"(\1\2)");
  return text;
}

/// Where the last part of a path starts, as a string literal spells it.
std::size_t fileNameStart(std::string_view literal) {
  std::size_t start = 0;
  for (const std::string_view separator : {"/", "\\\\", "\\5C"})
    if (const std::size_t at = literal.rfind(separator); at != std::string_view::npos)
      start = std::max(start, at + separator.size());
  return start;
}

/// The names of layers look like paths too ("/encoder/layer.0/MatMul"), and have to stay.
bool mentionsPath(std::string_view literal) {
  static const RE2 path(R"([/\\][^/\\]*\.[A-Za-z]\w{0,11}["\s:]|["\s=:](~|[A-Za-z]:)[/\\]|)"
                        R"(["\s=:]/(home|Users|root|tmp|var|mnt|media|opt|usr|srv|nfs|scratch|work|workspace)/)",
                        RE2::Latin1);
  return RE2::PartialMatch(std::string(literal), path);
}

std::string stringWithoutFolders(std::string_view literal, std::string_view key, const Lexer& following) {
  if (key == "directory") return "\"\"";
  const std::size_t start = fileNameStart(literal);
  if (start == 0) return std::string(literal);
  Lexer ahead = following;
  const bool isFile =
      key == "filename" || key == "source_filename" || (ahead.accept(":") && ahead.next().kind == TokenKind::Number);
  if (isFile) return '"' + std::string(literal.substr(start));
  return mentionsPath(literal) ? withoutFolders(std::string(literal)) : std::string(literal);
}

std::vector<Redactor::Edit> foldersInIr(std::string_view text, Language language) {
  std::vector<Redactor::Edit> edits;
  Lexer lexer(text);
  std::string_view key;
  while (const Token token = lexer.nextOrComment()) {
    std::string_view part = token.text;
    std::string replacement;
    if (token.kind == TokenKind::Word) key = token.text;
    if (token.kind == TokenKind::String) {
      replacement = stringWithoutFolders(part, std::exchange(key, {}), lexer);
    } else if (token.kind == TokenKind::Comment || part == "/" || part == "\\" ||
               (part == ";" && language != Language::Mlir)) {
      // Comments, and locations that are printed for people, hold paths without quotes.
      const std::size_t at = part.data() - text.data();
      const std::size_t begin = token.kind == TokenKind::Comment ? at : text.find_last_of(" \t\n(<[,\"", at) + 1;
      part = text.substr(begin, text.find('\n', at) - begin);
      replacement = withoutFolders(std::string(part));
      lexer = Lexer({part.end(), text.end()});
    } else {
      continue;
    }
    if (replacement != part) edits.push_back({part, std::move(replacement)});
  }
  return edits;
}

/// Line breaks within an edited part are kept. Of edits that overlap, the later loses the part that they share.
std::string applied(std::string_view text, std::vector<Redactor::Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Redactor::Edit& edit) { return edit.part.data(); });
  std::string result;
  const char* copied = text.data();
  for (const auto& [part, replacement] : edits) {
    if (part.end() <= copied) continue;
    const char* begin = std::max(copied, part.data());
    result.append(copied, begin).append(replacement).append(std::count(begin, part.end(), '\n'), '\n');
    copied = part.end();
  }
  return result.append(copied, text.end());
}

} // namespace

std::string Redactor::standInFor(std::string_view constant) {
  const std::uint64_t hash = llvm::xxh3_64bits(llvm::StringRef(constant));
  return "elided_" + std::to_string(m_constants.try_emplace(hash, m_constants.size() + 1).first->second);
}

void Redactor::findWeights(std::string_view text, Language language, std::vector<Edit>& edits) {
  Lexer lexer(text);
  for (Token previous; const Token token = lexer.nextOrComment(); previous = token) {
    const auto replace = [&](const char* begin, std::string replacement) {
      edits.push_back({{begin, lexer.rest().data()}, std::move(replacement)});
    };
    if (token.kind == TokenKind::Comment) {
      findWeights(token.text.substr(std::min(token.text.find_first_not_of('/'), token.text.size())), language, edits);
    } else if (token.kind == TokenKind::String) {
      if (language != Language::Mlir && previous.text == "c" && token.text.size() > mostIntegers) {
        standInFor(token.text);
        replace(previous.text.data(), "zeroinitializer");
      } else if (isEncodedData(token.text)) {
        replace(token.text.data(), '"' + standInFor(token.text) + '"');
      }
    } else if (token.text == "<" && (previous.text == "dense" || previous.text == "sparse")) {
      if (const std::string_view elements = lexer.skipGroup(); isTensorOfWeights(elements))
        replace(previous.text.data(), "dense_resource<" + standInFor(elements) + '>');
    } else if (token.text == "<" && previous.text == "array") {
      const std::string_view type = lexer.peek().text;
      if (const std::string_view elements = lexer.skipGroup(); isListOfWeights(elements, mostFloatsInArray)) {
        standInFor(elements);
        replace(type.end(), ">");
      }
    } else if (token.kind == TokenKind::Open) {
      // LLVM writes a constant straight after its type: `[2 x float] [float 1.0, float 2.0]`.
      const bool isLlvmConstant = language != Language::Mlir && (previous.text == "]" || previous.text == ">") &&
                                  (token.text == "[" || token.text == "<");
      const bool isMlirList = language == Language::Mlir && token.text == "[";
      if (!isLlvmConstant && !isMlirList) continue;
      if (!isListOfWeights(lexer.rest(), isLlvmConstant ? 1 : mostFloatsInArray)) continue;
      const std::string standIn = standInFor(lexer.skipGroup());
      replace(token.text.data(), isLlvmConstant ? "zeroinitializer" : "[\"" + standIn + "\"]");
    }
  }
}

std::string Redactor::withoutWeights(const Snapshot& snapshot) {
  const SourceText& source = snapshot.source();
  std::vector<Edit> edits;
  // MLIR accepts a resource whose data is missing, so the whole entry goes, with the comma that joins it to the rest.
  for (const Resource& resource : snapshot.resources()) {
    if (!source.slice(resource.value).starts_with("\"0x")) continue;
    standInFor(source.slice(resource.value));
    const std::string_view bytes = source.bytes();
    ByteRange entry{resource.key.begin - (bytes[resource.key.begin - 1] == '"'), resource.value.end};
    if (Lexer after(bytes.substr(entry.end)); after.accept(",")) {
      entry.end = source.rangeOf(after.rest()).begin;
    } else if (const std::size_t last = bytes.find_last_not_of(" \t\r\n", entry.begin - 1); bytes[last] == ',') {
      entry.begin = last;
    }
    edits.push_back({source.slice(entry), ""});
  }
  findWeights(source.bytes(), source.language(), edits);
  return applied(source.bytes(), std::move(edits));
}

SnapshotPtr Redactor::redact(const SnapshotPtr& snapshot) {
  if (m_disclosure.weights && m_disclosure.folders) return snapshot;
  const SourceText& source = snapshot->source();
  SourceText::Provenance provenance = source.provenance();
  std::string text = m_disclosure.weights ? std::string(source.bytes()) : withoutWeights(*snapshot);
  if (!m_disclosure.folders) {
    text = applied(text, foldersInIr(text, source.language()));
    provenance.name.erase(0, provenance.name.rfind('/') + 1);
  }
  const SourceText rows(text, nullptr, {});
  for (LineOrigin& origin : provenance.origins)
    origin.offset = rows.row(std::min(source.rowAt(origin.offset), rows.rowCount() - 1)).begin;
  return readSnapshot(SourceText::fromString(std::move(text), std::move(provenance)));
}

std::string Redactor::redact(std::string_view text) {
  std::string result(text);
  if (!m_disclosure.weights) {
    // Prose has stray quotes, so constants are looked for afresh wherever one may start.
    static const RE2 start(R"(\b(dense|sparse|array)<|"0x|= \[|[\]>] (c"|[\[<]))", RE2::Latin1);
    std::vector<Edit> edits;
    re2::StringPiece found;
    for (std::size_t at = 0; start.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &found, 1);) {
      const std::size_t begin = found.data() - text.data();
      const bool isLlvm = found[0] == ']' || found[0] == '>';
      Lexer lexer(text.substr(begin));
      Token token = lexer.next();
      while (token && token.kind != TokenKind::Open && token.kind != TokenKind::String) token = lexer.next();
      if (token.kind == TokenKind::Open) lexer.skipGroup();
      const std::size_t known = edits.size();
      findWeights({found.data(), lexer.rest().data()}, isLlvm ? Language::LlvmIr : Language::Mlir, edits);
      at = edits.size() > known ? edits.back().part.end() - text.begin() : begin + 1;
    }
    result = applied(text, std::move(edits));
  }
  return m_disclosure.folders ? result : withoutFolders(std::move(result));
}

} // namespace irscope
