#include "tests/support/Files.h"
#include "tests/support/Logs.h"
#include "tests/support/Programs.h"

#include <llvm/Support/JSON.h>

namespace irscope::test {
namespace {

std::string function(const std::string& body) { return "func.func @f(%x: f32) {\n" + body + "  return\n}\n"; }
std::string dump(const std::string& pass, int value) {
  return header("After " + pass + " (" + pass + ")") + function("  t.c " + std::to_string(value) + "\n") + "\n";
}

std::string jsonOf(const ProgramResult& result, llvm::StringRef key) {
  return llvm::formatv("{0}", *valueOf(llvm::json::parse(result.out)).getAsObject()->get(key));
}

} // namespace

TEST_CASE("diff compares two files", "[diff]") {
  const TempFolder folder;
  const std::string a = folder.write("a.mlir", function("  %0 = t.a %x\n  t.b %0 {n = 1}\n"));
  const std::string b = folder.write("b.mlir", function("  %0 = t.new\n  %1 = t.a %x\n  t.b %1 {n = 2}\n"));

  const ProgramResult text = runIrscope({"diff", a, b, "--context", "0"});
  CHECK(text.status == 1);
  CHECK(text.out == "--- " + a + "\n+++ " + b +
                        "\n@@ +2 @@\n+  %0 = t.new\n@@ -3 +4 @@\n-  t.b %0 {n = 1}\n+  t.b %1 {n = 2}\n\n"
                        "1 added, 1 changed: 1 t.b changed, 1 t.new added\n");

  const ProgramResult json = runIrscope({"diff", a, "-", "--json"}, readFile(b));
  CHECK(jsonOf(json, "added") + jsonOf(json, "removed") + jsonOf(json, "changed") + jsonOf(json, "moved") == "1010");
  CHECK(jsonOf(json, "changes") == R"([{"after_line":2,"before_line":null,"kind":"added","op":"t.new"},)"
                                   R"({"after_line":4,"before_line":3,"kind":"changed","op":"t.b"}])");

  const ProgramResult same = runIrscope({"diff", a, a});
  CHECK(same.status == 0);
  CHECK(same.out == "no differences\n");
}

TEST_CASE("diff compares the sides of a step, and two logs", "[diff]") {
  const TempFolder folder;
  const std::string good = folder.write("good.log", dump("p", 1) + dump("q", 2) + dump("r", 2));
  const std::string bad = folder.write("bad.log", dump("p", 1) + dump("extra", 1) + dump("q", 3) + dump("r", 3));
  CHECK(jsonOf(runIrscope({"diff", good, "--step", "2", "--json"}), "changed") == "1");
  CHECK(runIrscope({"diff", good, "--step", "3"}).status == 0);

  const ProgramResult parted = runIrscope({"diff", good, bad, "--json"});
  CHECK(parted.status == 1);
  CHECK(jsonOf(parted, "first_divergence").starts_with(R"({"a":2,"b":3,"cause":"same_pass")"));
  const ProgramResult agreed = runIrscope({"diff", good, good, "--json"});
  CHECK(agreed.status == 0);
  CHECK(jsonOf(agreed, "first_divergence") == "null");
}

TEST_CASE("diff says why it cannot compare", "[diff]") {
  const TempFolder folder;
  const std::string file = folder.write("a.mlir", function(""));
  const std::string log = folder.write("a.log", dump("p", 1));
  const auto refusal = [](const std::vector<std::string>& arguments) {
    const ProgramResult result = runIrscope(arguments);
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK(refusal({"diff", file}).find("name a second file") != std::string::npos);
  CHECK(refusal({"diff", file, "missing.mlir"}).find("missing.mlir") != std::string::npos);
  CHECK(refusal({"diff", log, "--step", "9"}).find("no step 9") != std::string::npos);
  CHECK(refusal({"diff", log, "--step", "1"}).find("input") != std::string::npos);
  CHECK(refusal({"diff", log, "--step", "0"}).find("step 0") != std::string::npos);
}

} // namespace irscope::test
