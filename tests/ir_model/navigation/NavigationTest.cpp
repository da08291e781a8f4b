#include "ir_model/navigation/References.h"
#include "ir_model/navigation/TextSearch.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/syntax/Constants.h"
#include "tests/support/Catch.h"

namespace irscope {
namespace {

constexpr std::string_view program = R"(#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (d0 + 1)>
!buffer = memref<4xf32, #map>
module @outer {
  func.func private @leaf()
}
func.func @main(%in: !buffer) {
  %pair:2 = "t.two"(%in) {a = #map1, s = "#map"} : (!buffer) -> (i1, i1) loc(#where)
  func.call @outer::@leaf() : () -> ()
  cf.cond_br %pair#1, ^done, ^done
^done:
  "t.use"(%pair#0) {a = #map} : (i1) -> ()
  return
}
#file = loc("net.py":1:2)
#where = loc("layer"(#file))
)";

/// "2 -> 5 7": the line of the definition of the name that `text` starts with, and those of its uses.
std::string linksOf(const References& references, std::string_view text) {
  const SourceText& source = references.snapshot()->source();
  const std::optional<Referent> referent = references.at(source.bytes().find(text) + 1);
  if (!referent) return "none";
  std::string lines = std::to_string(source.positionAt(referent->definition.begin).line) + " ->";
  for (const ByteRange& use : references.usesOf(*referent))
    lines += ' ' + std::to_string(source.positionAt(use.begin).line);
  return lines;
}

TEST_CASE("Names lead to their definitions and uses", "[navigation]") {
  const References references(readMlir(std::string(program)));
  CHECK(linksOf(references, "%in)") == "7 -> 8");
  CHECK(linksOf(references, "%pair#0") == "8 -> 10 12");
  CHECK(linksOf(references, "^done,") == "11 -> 10 10");
  CHECK(linksOf(references, "^done:") == "11 -> 10 10");
  CHECK(linksOf(references, "@leaf() :") == "5 -> 9");
  CHECK(linksOf(references, "@leaf()\n") == "5 -> 9");
  CHECK(linksOf(references, "@outer::") == "4 -> 9");
  CHECK(linksOf(references, "#map}") == "1 -> 3 12");
  CHECK(linksOf(references, "!buffer)") == "3 -> 7 8");
  CHECK(linksOf(references, "return") == "none");
}

TEST_CASE("Descriptions spell out aliases and locations", "[navigation]") {
  const References references(readMlir(std::string(program)));
  CHECK(references.describe(program.find("!buffer)")) == "!buffer = memref<4xf32, affine_map<(d0) -> (d0)>>");
  CHECK(references.describe(program.find("#where")) == R"(loc("layer"("net.py":1:2)))");
  CHECK(references.describe(program.find("%in)")) ==
        "%in : memref<4xf32, affine_map<(d0) -> (d0)>>\n\n1 use. Defined on line 7:\nfunc.func @main(%in: !buffer) {");
}

TEST_CASE("A line of a log is found in a text composed from several places", "[navigation]") {
  const auto source = SourceText::fromString("a\nb\nc\nd\n", {"log", Language::Mlir, {{0, 10}, {2, 500}, {6, 12}}});
  CHECK(rowNearLine(*source, 10) == 0);
  CHECK(rowNearLine(*source, 501) == 2);
  CHECK(rowNearLine(*source, 12) == 3);
  CHECK(rowNearLine(*source, 9999) == 2);
}

std::string matches(std::string text, const SearchQuery& query) {
  const auto source = SourceText::fromString(std::move(text));
  auto found = searchText(*source, query);
  if (!found) return llvm::toString(found.takeError());
  return llvm::join(llvm::map_range(*found, [&](ByteRange range) { return source->slice(range); }), "|");
}

TEST_CASE("Searches are plain or regular, and mind case only for a capital", "[navigation]") {
  CHECK(matches("a.b aXb A.B", {"a.b"}) == "a.b|A.B");
  CHECK(matches("a.b aXb A.B", {"A.B"}) == "A.B");
  CHECK(matches("a.b aXb A.B", {"a\\Sb", true}) == "a.b|aXb|A.B");
  CHECK(matches("xa\nab\na", {"^a.*", true}) == "ab|a");
  CHECK(matches("a\nb", {"a\\s*b", true}).empty());
  CHECK(matches("baab", {"a*", true}) == "aa");
  CHECK(matches("a", {"(a", true}) == "missing ): (a");
}

TEST_CASE("Large constants are found without their brackets", "[navigation]") {
  const auto source = SourceText::fromString(R"(c dense<[1, 2, 3]> : tensor<3x3x3xi8>, dense<1> "a long string")");
  const auto constants = largeConstantsIn(*source, source->row(0), 4);
  REQUIRE(constants.size() == 2);
  CHECK(source->slice(constants[0]) == "[1, 2, 3]");
  CHECK(source->slice(constants[1]) == "\"a long string\"");
}

} // namespace
} // namespace irscope
