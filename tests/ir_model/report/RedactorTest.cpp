#include "ir_model/report/Redactor.h"

#include "ir_model/reader/Reader.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"

namespace irscope {
namespace {

std::string shared(std::string text, Disclosure disclosure = {}, Language language = Language::Mlir) {
  const SnapshotPtr snapshot = readSnapshot(SourceText::fromString(std::move(text), "in", language));
  return std::string(Redactor(disclosure).redact(snapshot)->source().bytes());
}

std::string sharedAttribute(const std::string& attribute) {
  const std::string text = shared("t.op {a = " + attribute + "}");
  return text.substr(10, text.size() - 11);
}

std::string repeated(std::string_view element, int count) {
  return llvm::join(std::vector<std::string>(count, std::string(element)), ", ");
}

TEST_CASE("Weights are left out, and what gives IR its meaning stays", "[report]") {
  CHECK(sharedAttribute("dense<[1.5, 2.5]> : tensor<2xf32>") == "dense_resource<elided_1> : tensor<2xf32>");
  CHECK(sharedAttribute("dense<\"0x0000803F\"> : tensor<1xf32>") == "dense_resource<elided_1> : tensor<1xf32>");
  CHECK(sharedAttribute("dense<[" + repeated("7", 17) + "]> : t") == "dense_resource<elided_1> : t");
  CHECK(sharedAttribute("sparse<[[0]], [1.5]> : t") == "dense_resource<elided_1> : t");
  CHECK(sharedAttribute("array<f32: " + repeated("1.5", 9) + ">") == "array<f32>");
  CHECK(sharedAttribute("[" + repeated("1.5", 9) + "]") == "[\"elided_1\"]");
  CHECK(sharedAttribute("#t.blob<\"0x" + std::string(80, 'A') + "\">") == "#t.blob<\"elided_1\">");
  for (const std::string kept : {"dense<0.0> : tensor<9xf32>", "dense<[0, 2, 3, 1]> : tensor<4xi32>",
                                 "array<i32: 1, 0, 1>", "[1.0, 2.0]", "\"/encoder/layer.0/MatMul\""})
    CHECK(sharedAttribute(kept) == kept);
  CHECK(shared("// %c = dense<[1.5, 2.5]>") == "// %c = dense_resource<elided_1>");
  CHECK(shared("t.op dense<[1.5, 2.5]>", {.weights = true}) == "t.op dense<[1.5, 2.5]>");
}

TEST_CASE("LLVM's constants and paths are left out", "[report]") {
  CHECK(shared("; ModuleID = '/home/ann/m.ll'\n"
               "source_filename = \"src/m.c\"\n"
               "@w = constant [2 x float] [float 1.5, float 2.5]\n"
               "@s = constant [6 x i8] c\"\\01\\02\\03\\04\\05\\06\"\n"
               "!1 = !DIFile(filename: \"src/m.c\", directory: \"/p/q\")\n",
               {}, Language::LlvmIr) == "; ModuleID = 'm.ll'\n"
                                        "source_filename = \"m.c\"\n"
                                        "@w = constant [2 x float] zeroinitializer\n"
                                        "@s = constant [6 x i8] zeroinitializer\n"
                                        "!1 = !DIFile(filename: \"m.c\", directory: \"\")\n");
}

TEST_CASE("Redacted IR keeps its lines, and MLIR still reads it", "[report]") {
  const std::string text = R"(func.func @f() {
  %a = arith.constant dense<[[1.5, 2.5],
                             [3.5, 4.5]]> : tensor<2x2xf32> loc("/home/Ann Lee/net/model.py":3:4)
  %b = arith.constant dense_resource<w> : tensor<1xf32> loc("C:\\Users\\ann\\model.py":5:6)
  return
}
{-# dialect_resources: { builtin: {
  w: "0x04000000CDCCCC3D",
  v: "0x04000000CDCCCC3E"
} } #-}
)";
  const SnapshotPtr redacted = Redactor({}).redact(readMlir(text));
  const std::string result(redacted->source().bytes());
  for (const char* secret : {"1.5", "CDCC", "Ann", "ann", "net/"}) CHECK(result.find(secret) == std::string::npos);
  CHECK(redacted->locationText(OpId{1}) == "loc(\"model.py\":3:4)");
  CHECK(redacted->line(OpId{3}) == 5);
  CHECK(test::runProgram(test::llvmTool("mlir-opt"), {}, result).err.empty());
}

TEST_CASE("A changed constant still differs after redaction", "[report]") {
  Redactor redactor({});
  const auto through = [&](const char* text) { return std::string(redactor.redact(readMlir(text))->source().bytes()); };
  CHECK(through("t.op dense<[1.5, 2.5]>") == through("t.op dense<[1.5, 2.5]>"));
  CHECK(through("t.op dense<[1.5, 2.5]>") != through("t.op dense<[1.5, 2.6]>"));
}

TEST_CASE("Folders are cut from paths", "[report]") {
  Redactor redactor({});
  CHECK(redactor.redact("/a/b/opt /c/in.mlir -o out/x.mlir --plugin=~/lib/p.so") ==
        "opt in.mlir -o x.mlir --plugin=p.so");
  CHECK(redactor.redact("/home/Ann Lee/my nets/m.mlir:3:4: error: no") == "m.mlir:3:4: error: no");
  CHECK(redactor.redact("#3 0x55 f() (/srv/b/libX.so+0x1f) ../s/a.cpp:1") == "#3 0x55 f() (libX.so+0x1f) a.cpp:1");
  CHECK(redactor.redact("in D:\\work\\a.mlir and /home/ann") == "in a.mlir and ~");
  CHECK(redactor.redact("see https://llvm.org/bugs/x.html, 3/4 and/or") ==
        "see https://llvm.org/bugs/x.html, 3/4 and/or");
  CHECK(redactor.redact("a 5\" op: {v = dense<[1.5, 2.5]>}") == "a 5\" op: {v = dense_resource<elided_1>}");
  CHECK(shared("t.op /data/x/m.mlir:3:4") == "t.op m.mlir:3:4");
  CHECK(sharedAttribute("\"/data/x/weights.bin\"") == "\"weights.bin\"");
  CHECK(Redactor({.folders = true}).redact("/a/b/c") == "/a/b/c");
}

TEST_CASE("Redaction keeps every op of the corpus where it was", "[report][shared]") {
  for (const char* folder : {"corpus/models", "corpus/npu"})
    for (const auto& path : test::filesBelow(test::sharedFile(folder))) {
      if (path.extension() != ".mlir") continue;
      CAPTURE(path);
      const SnapshotPtr original = readMlir(test::readFile(path));
      const SnapshotPtr redacted = Redactor({}).redact(original);
      REQUIRE(redacted->ops().size() == original->ops().size());
      CHECK(redacted->hasErrors() == original->hasErrors());
      CHECK(llvm::all_of(original->ops(), [&](OpId op) { return redacted->line(op) == original->line(op); }));
    }
}

} // namespace
} // namespace irscope
