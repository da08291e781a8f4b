#include "ir_model/input/LogStream.h"
#include "ir_model/trace/DumpHeader.h"
#include "tests/support/Logs.h"

#include <random>

namespace irscope::test {
namespace {

using Catch::Matchers::StartsWith;

std::string function(const std::string& name, const std::string& op, const std::string& indent = "") {
  return indent + "func.func @" + name + "() {\n" + indent + "  " + op + "\n" + indent + "}\n";
}

std::string module(const std::string& fOp, const std::string& gOp) {
  return "module {\n" + function("f", fOp, "  ") + function("g", gOp, "  ") + "}\n";
}

std::string dump(const std::string& words, const std::string& ir) { return header(words) + ir + "\n"; }

/// One letter for each step: Changed, unchanged (-), unknown (?) or Failed.
std::string resultsOf(const TracePtr& trace) {
  std::string results;
  for (const Step& step : stepsOf(trace))
    results += step.failed ? 'F' : !step.changed ? '?' : *step.changed ? 'C' : '-';
  return results;
}

const std::string crash = "PLEASE submit a bug report\nStack dump:\n #0 0x1234 run()\n";

} // namespace

TEST_CASE("Headers of every release are understood", "[logs]") {
  const auto [line, expected] = GENERATE(table<const char*, const char*>({
      {"// *** IR Dump After CSE ***", "1|CSE||"},
      {"// *** IR Dump Before CSE *** ('func' operation: @f)", "0|CSE||func @f"},
      {"// -----// IR Dump After CSE Failed //----- //", "1|CSE|||failed"},
      {"// -----// IR Dump Before CSE (cse) ('func.func' operation: @g x) //----- //", "0|CSE|cse|func.func @g x"},
      {"// -----// IR Dump After (anonymous namespace)::P Failed (p) ('builtin.module' operation: @top) //----- //",
       "1|(anonymous namespace)::P|p|builtin.module @top|failed"},
      {"// -----// IR Dump Before CanonicalizerPass: canonicalize{a=5    b={c=1}} //----- //",
       "0|CanonicalizerPass|canonicalize|"},
      {"// -----// IR Dump After CSEPass Failed: cse ('func.func' operation: @f) //----- //",
       "1|CSEPass|cse|func.func @f|failed"},
      {"mlir-opt.exe : // -----// IR Dump After CSE (cse) //----- //", "1|CSE|cse|"},
      {"*** IR Dump After PromotePass on f ***", "1|PromotePass||@f"},
      {"; *** IR Dump After InlinerPass on (f) ***", "1|InlinerPass||@f"},
      {"; *** IR Dump After GlobalOptPass on [module] ***", "1|GlobalOptPass||module"},
      {"; *** IR Dump After LoopDeletionPass on loop %l in function f (invalidated) ***",
       "4|LoopDeletionPass||loop %l in @f"},
      {"*** IR Dump After Expand Atomic instructions (atomic-expand) ***",
       "1|Expand Atomic instructions|atomic-expand|"},
      {"# *** IR Dump After Machine code sinking (machine-sink) ***:", "1|Machine code sinking|machine-sink|"},
      {"*** IR Dump At Start ***", "2|||"},
      {"*** IR Dump After LCSSAPass on f omitted because no change ***", "3|LCSSAPass||@f"},
      {"*** IR Pass LoopDeletionPass invalidated ***", "4|LoopDeletionPass||"},
      {"*** IR Pass PassManager<Function> on f ignored ***", "6|||"},
      {"// -----// IR Dump label //----- //", "5|label||"},
      {"// *** IR Dump After Pattern Application ***", "5|Pattern application||"},
      {"[[[ IR printer: x ]]]", "5|IR printer: x||"},
      {"// CHECK: // -----// IR Dump After CSE (cse) //----- //", "none"},
      {"; CHECK: *** IR Dump After PromotePass on f ***", "none"},
      {"// -----", "none"},
  }));
  const std::optional<DumpHeader> header = parseDumpHeader(line);
  CHECK((header ? std::to_string(static_cast<int>(header->kind)) + "|" + header->pass + "|" + header->argument + "|" +
                      header->scope + (header->failed ? "|failed" : "")
                : "none") == expected);
}

TEST_CASE("Only the newest headers give a pass's options", "[logs]") {
  const TracePtr trace =
      traceOfLog(dump("After A: a{b={c=1} d=2}", module("x.a", "x.a")) + dump("After A (a)", module("x.a", "x.a")));
  CHECK(trace->step(StepId{1}).options == "b={c=1} d=2");
  CHECK(!trace->step(StepId{2}).options);
}

TEST_CASE("A function's dump is put into the module, whatever the threads did", "[logs]") {
  const TracePtr trace =
      traceOfLog(dump("After M (m)", module("x.a", "x.a")) + dump("After P (p)", function("g", "x.b")) +
                 dump("After P (p)", function("f", "x.a")) + dump("After Q (q)", function("g", "x.c")) +
                 dump("After N (n)", module("x.a", "x.c")));
  CHECK(resultsOf(trace) == "?C-C-");
  CHECK(trace->step(StepId{2}).scope == "func.func @g");
  CHECK(textAt(trace, 4, Side::Before) == module("x.a", "x.b"));
  CHECK(textAt(trace, 4) == module("x.a", "x.c"));
  CHECK_THAT(textAt(trace, 1, Side::Before), StartsWith("error: the log has no earlier dump"));

  const SnapshotPtr composed = valueOf(trace->snapshot(StepId{4}, Side::After));
  std::vector<std::uint64_t> lines;
  for (const OpId op : composed->ops()) lines.push_back(composed->line(op));
  CHECK(lines == std::vector<std::uint64_t>{2, 17, 18, 22, 23});
}

TEST_CASE("Aliases do not make a function differ from its text in the module", "[logs]") {
  const std::string aliased = "#map = affine_map<(d0) -> (d0)>\n" + module("x.a {m = #map} loc(#loc1)", "x.a") +
                              "#loc = loc(\"a.py\":1:2)\n#loc1 = loc(\"name\"(#loc))\n";
  const auto alone = [](const std::string& result) {
    return function("f", "x.a {m = affine_map<(d0) -> (" + result + ")>} loc(\"name\"(\"a.py\":1:2))");
  };
  CHECK(resultsOf(traceOfLog(dump("After M", aliased) + dump("After P", alone("d0")))) == "?-");
  CHECK(resultsOf(traceOfLog(dump("After M", aliased) + dump("After P", alone("0")))) == "?C");
}

TEST_CASE("In a log of Before dumps, later dumps give each result", "[logs]") {
  const TracePtr trace = traceOfLog(dump("Before M", module("x.a", "x.a")) + dump("Before P", function("f", "x.b")) +
                                    dump("Before P", function("g", "x.a")) + dump("Before N", module("x.c", "x.a")));
  CHECK(resultsOf(trace) == "CC-?");
  CHECK(textAt(trace, 0) == module("x.a", "x.a"));
  CHECK(textAt(trace, 1) == module("x.b", "x.a"));
  CHECK(textAt(trace, 2) == module("x.c", "x.a"));
  CHECK_THAT(textAt(trace, 4), StartsWith("error: the log prints IR before each pass"));
}

TEST_CASE("Passes nest between a Before and its After", "[logs]") {
  const TracePtr trace = traceOfLog(dump("Before M", module("x.a", "x.a")) + dump("Before P", function("f", "x.b")) +
                                    dump("Before P", function("g", "x.a")) + dump("After P", function("f", "x.c")) +
                                    dump("After P", function("g", "x.a")) + dump("After M", module("x.c", "x.d")));
  CHECK(resultsOf(trace) == "CC-");
  CHECK(trace->step(StepId{2}).depth == 1);
  CHECK(trace->step(StepId{3}).depth == 1);
  CHECK(textAt(trace, 1) == module("x.c", "x.d"));
  CHECK(textAt(trace, 2, Side::Before) == module("x.b", "x.a"));
}

TEST_CASE("Nested modules, named or not, are parts of the outermost", "[logs]") {
  const std::string name = GENERATE("", "@inner ");
  const auto whole = [&](const std::string& op) {
    return "module {\n" + function("main", "x.a", "  ") + "  x.executable @e {\n    builtin.module " + name + "{\n" +
           function("kernel", op, "      ") + "    }\n  }\n}\n";
  };
  const auto inner = [&](const std::string& op) {
    return "module " + name + "{\n" + function("kernel", op, "  ") + "}\n";
  };
  const TracePtr trace = traceOfLog(dump("After A", whole("x.a")) + dump("After B", inner("x.b")) +
                                    dump("After C", function("kernel", "x.c")) + dump("After D", inner("x.c")) +
                                    dump("After E", whole("x.c")));
  CHECK(resultsOf(trace) == "?CC--");
  CHECK(textAt(trace, 3).find(function("main", "x.a", "  ")) != std::string::npos);
  CHECK(textAt(trace, 3).find(function("kernel", "x.c", "      ")) != std::string::npos);
}

TEST_CASE("A function whose name two modules use is shown alone", "[logs]") {
  const std::string inner = function("f", "x.a", "    ") + "  }\n";
  const TracePtr trace =
      traceOfLog(dump("After A", "module {\n  module @a {\n" + inner + "  module @b {\n" + inner + "}\n") +
                 dump("After B", function("f", "x.b")));
  CHECK(trace->step(StepId{2}).coverage == Coverage::Fragment);
  CHECK(resultsOf(trace) == "??");
  CHECK(textAt(trace, 2) == function("f", "x.b"));
}

TEST_CASE("What such a function went through is not blamed on the next pass around it", "[logs]") {
  const auto inner = [](const std::string& name, const std::string& op, const std::string& indent) {
    return indent + "x.module @" + name + " {\n" + function("f", op, indent + "  ") + indent + "}\n";
  };
  const TracePtr trace =
      traceOfLog(dump("After A", "module {\n" + inner("a", "x.a", "  ") + inner("b", "x.a", "  ") + "}\n") +
                 dump("After B", function("f", "x.b")) + dump("After C", inner("a", "x.b", "")));
  CHECK(resultsOf(trace) == "???");
  CHECK(trace->step(StepId{3}).sincePreviousDump);
}

TEST_CASE("The compiler's output in the same stream is neither a dump nor a message", "[logs]") {
  const std::string llvmFunction = "define void @f() {\n  ret void\n}\n";
  const auto [log, ir] = GENERATE_COPY(table<std::string, std::string>(
      {{dump("After A", module("x.a", "x.a")) + "#map = 1\n" + module("x.a", "x.b"), module("x.a", "x.a")},
       {"*** IR Dump After A on f ***\n" + llvmFunction + "; ModuleID = 'a'\n" + llvmFunction + llvmFunction,
        llvmFunction}}));
  const TracePtr trace = traceOfLog(log);
  CHECK(textAt(trace, 1) == ir);
  CHECK(trace->step(StepId{1}).messages.empty());
}

TEST_CASE("Dumps that lost their indentation are still composed", "[logs]") {
  const auto flat = [](const std::string& op) { return "func.func @f() {\n%0 = x.loop {\n" + op + "\n}\n}\n"; };
  const auto whole = [&](const std::string& op) { return "module {\n" + flat(op) + function("g", "x.a") + "}\n"; };
  const TracePtr trace = traceOfLog(dump("After A", whole("x.a")) + dump("After B", flat("x.b")));
  CHECK(textAt(trace, 1) == whole("x.a"));
  CHECK(textAt(trace, 2) == whole("x.b"));
}

TEST_CASE("The input file is the first step's before", "[logs]") {
  const TracePtr trace = traceOfLog(dump("After P", function("g", "x.a")) + dump("After Q", function("g", "x.b")),
                                    SourceText::fromString(module("x.a", "x.a")));
  CHECK(resultsOf(trace) == "-C");
  CHECK(textAt(trace, 0) == module("x.a", "x.a"));
  CHECK(textAt(trace, 2) == module("x.a", "x.b"));
}

TEST_CASE("Messages go to the step that printed them", "[logs]") {
  const std::string first = dump("After P", function("f", "x.a"));
  const std::string error = "a.mlir:1:2: error: no\n";

  SECTION("a diagnostic comes before its header") {
    const TracePtr trace = traceOfLog(
        first + error + dump("After Q Failed (q)", "\"func.func\"() <{sym_name = \"f\"}> ({\n}) : () -> ()\n"));
    CHECK(resultsOf(trace) == "?F");
    CHECK(trace->step(StepId{1}).messages.empty());
    CHECK(trace->step(StepId{2}).messages == error);
    CHECK(!trace->step(StepId{2}).changed);
  }
  SECTION("threads hold it back until the other functions are done") {
    const TracePtr trace = traceOfLog(dump("After Q Failed", function("g", "x.a")) + first + error);
    CHECK(trace->step(StepId{1}).messages == error);
  }
  SECTION("a crash after an After dump is not that pass's") {
    const TracePtr trace = traceOfLog(first + crash);
    CHECK(resultsOf(trace) == "?");
    REQUIRE(trace->notices().size() == 1);
    CHECK_THAT(trace->notices()[0].message, StartsWith("The compiler crashed after step 1"));
  }
  SECTION("a crash after a Before dump is") {
    const TracePtr trace =
        traceOfLog(dump("Before P", function("f", "x.a")) + first + dump("Before Q", function("f", "x.a")) + crash);
    CHECK(resultsOf(trace) == "-F");
    CHECK(trace->step(StepId{2}).messages == crash);
  }
  SECTION("statistics") {
    const std::string rule = "===-------------------------------------------------------------------------===\n";
    const TracePtr trace = traceOfLog(first + rule + "  ... Pass statistics report ...\n" + rule +
                                      "'func.func' Pipeline\n  P\n    (S) 3 num-cse'd\n\n");
    CHECK(trace->step(StepId{1}).messages == "(S) 3 num-cse'd\n");
  }
}

TEST_CASE("A log of one chosen pass claims no more than the change since the previous dump", "[logs]") {
  const TracePtr trace = traceOfLog(dump("After CSE", module("x.a", "x.a")) + dump("After CSE", module("x.b", "x.a")));
  CHECK(trace->step(StepId{2}).sincePreviousDump);
}

TEST_CASE("Machine functions and loops are steps of their own text", "[logs]") {
  const auto machine = [](const std::string& instruction) {
    return "# Machine code for function f: IsSSA\n\nbb.0:\n  " + instruction +
           "\n\n# End machine code for function f.\n";
  };
  const TracePtr trace = traceOfLog("*** IR Dump After A (a) ***\ndefine void @f() {\nl:\n  br label %l\n}\n"
                                    "*** IR Dump After L (l) ***\n; Loop:\nl:\n  br label %l\n"
                                    "# *** IR Dump After B (b) ***:\n" +
                                    machine("RET") + "\n# *** IR Dump After C (c) ***:\n" + machine("NOP"));
  CHECK(resultsOf(trace) == "?-?C");
  CHECK(textAt(trace, 4, Side::Before) == machine("RET"));
  CHECK(valueOf(trace->text(StepId{4}, Side::After))->language() == Language::MachineIr);
}

TEST_CASE("Random runs come back the same from every kind of log, however it is cut", "[logs]") {
  std::mt19937 random(GENERATE(range(0, 30)));
  const int sides = GENERATE(1, 2, 3); // Before, After, both.
  std::array<std::string, 2> ops{"x.start", "x.start"};
  std::vector<std::string> modules{module(ops[0], ops[1])};
  std::string log;
  for (int step = 0; step < 12; ++step) {
    const unsigned target = step == 0 || step == 11 ? 2 : random() % 3;
    const auto print = [&](const std::string& side) {
      log += dump(side + " P" + std::to_string(step),
                  target == 2 ? module(ops[0], ops[1]) : function(target ? "g" : "f", ops[target]));
    };
    if (sides & 1) print("Before");
    if (random() % 2) ops[target == 2 ? random() % 2 : target] = "x.op" + std::to_string(step);
    if (sides & 2) print("After");
    modules.push_back(module(ops[0], ops[1]));
  }
  LogStream stream("test.log");
  for (std::size_t at = 0, size = 0; at < log.size(); at += size) {
    size = random() % 200;
    llvm::cantFail(stream.append(std::string_view(log).substr(at, size)));
    stream.publish();
  }
  llvm::cantFail(stream.finish());
  const TracePtr trace = stream.trace();
  REQUIRE(trace->stepCount() == 12);
  for (std::uint32_t step = 2; step < 12; ++step) {
    CHECK(textAt(trace, step, Side::Before) == modules[step - 1]);
    CHECK(textAt(trace, step) == modules[step]);
    CHECK(trace->step(idAt<StepId>(step)).changed == (modules[step - 1] != modules[step]));
  }
}

TEST_CASE("Equal texts share their bytes and keep their own lines", "[logs]") {
  const TracePtr trace = traceOfLog(dump("After A", module("x.a", "x.a")) + dump("After B", module("x.a", "x.a")));
  const SnapshotPtr first = valueOf(trace->snapshot(StepId{1}, Side::After));
  const SnapshotPtr second = valueOf(trace->snapshot(StepId{2}, Side::After));
  CHECK(valueOf(trace->snapshot(StepId{2}, Side::Before)) == first);
  CHECK(static_cast<const void*>(second->source().bytes().data()) == first->source().bytes().data());
  CHECK(second->line(OpId{0}) == 12);
}

} // namespace irscope::test
