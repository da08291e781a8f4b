#include "ir_model/graph/ControlFlow.h"
#include "ir_model/graph/Dataflow.h"
#include "ir_model/reader/Reader.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

namespace irscope::test {
namespace {

SnapshotPtr function(const std::string& body) { return readMlir("func.func @f(%v0: f32) {\n" + body + "}\n"); }

/// The edges, sorted: "a>b:label", with "<" for one that leads back and a sign for one that a diff changed.
std::string edgesOf(const FlowGraph& graph) {
  std::set<std::string> edges;
  for (const FlowGraph::Edge& edge : graph.edges)
    edges.insert(llvm::formatv("{0}{1}{2}{3}{4}{5}", std::array{"", "+", "-"}[indexOf(edge.change)],
                               graph.nodes[edge.from].title, edge.leadsBack ? "<" : ">", graph.nodes[edge.to].title,
                               edge.label.empty() ? "" : ":", edge.label));
  return llvm::join(edges, " ");
}

std::string nodesOf(const FlowGraph& graph) {
  std::set<std::string> titles;
  for (const FlowGraph::Node& node : graph.nodes)
    titles.insert(std::array{"", "+", "-", "~", "^"}[indexOf(node.change)] + node.title +
                  (node.hasHiddenNeighbours ? "*" : ""));
  return llvm::join(titles, " ");
}

SnapshotPtr chain(int length, const std::function<int(int)>& secondOperand) {
  std::string body;
  for (int index = 1; index <= length; ++index)
    body += "%v" + std::to_string(index) + " = t.add %v" + std::to_string(index - 1) + ", %v" +
            std::to_string(secondOperand(index)) + "\n";
  return function(body);
}

} // namespace

TEST_CASE("Ops are nodes and values are edges with their types", "[graph]") {
  const FlowSource source{
      function("%c = arith.constant 1 : i8\n%0 = \"t.a\"(%v0, %c) : (f32, i8) -> i16\nt.b %0, %0\n")};
  CHECK(edgesOf(dataflowGraph(source, {})) == "%v0>t.a:f32 t.a>t.b:i16");
  CHECK(edgesOf(dataflowGraph(source, {.showsConstants = true})) == "%v0>t.a:f32 arith.constant>t.a:i8 t.a>t.b:i16");
}

TEST_CASE("Cycles and uses before definitions lead back", "[graph]") {
  CHECK(edgesOf(dataflowGraph({readMlir("t.graph {\n%a = t.a %b\n%b = t.b %a\n%c = t.c %c\n}")}, {})) ==
        "t.a>t.b t.b<t.a t.c<t.c");
}

TEST_CASE("Regions and layers open and close", "[graph]") {
  SECTION("a kernel starts closed") {
    const FlowSource source{function("%0 = t.map %v0 {\n^bb0(%e: f32):\n%1 = t.neg %e\nt.yield %1\n}\nt.use %0\n")};
    const FlowGraph closed = dataflowGraph(source, {});
    CHECK(nodesOf(closed) == "%v0 t.map t.use");
    const FlowGraph::Node& map = closed.nodes[closed.nodeOf({Side::After, OpId{2}})];
    CHECK(map.details == std::vector<std::string>{"neg"});
    CHECK(edgesOf(dataflowGraph(source, {.opened = {{*map.opens, true}}})) ==
          "%v0>t.map:f32 t.map>t.neg:f32 t.neg>t.yield t.yield>t.use");
  }
  SECTION("layers nest as their names do") {
    std::string body;
    for (int index = 1; index <= 12; ++index)
      body += llvm::formatv("%v{0} = t.op %v{1} loc(\"net/block{2}/part{3}\")\n", index, index - 1, (index - 1) / 6,
                            (index - 1) / 3);
    const FlowSource source{function(body)};
    CHECK(edgesOf(dataflowGraph(source, {.budget = 3})) == "%v0>block0:f32 block0>block1");
    CHECK(dataflowGraph(source, {.groupsLayers = false}).nodes.size() == 13);
  }
}

TEST_CASE("A neighbourhood follows values one way or both", "[graph]") {
  const FlowSource source{function("%a = t.a %v0\n%b = t.b %a\n%s = t.side %a\n%c = t.c %b\n%d = t.d %c\nt.e %d\n")};
  const auto around = [&](Reach reach) {
    return nodesOf(dataflowGraph(source, {.reach = reach, .focus = {OpId{2}}, .radius = 1}));
  };
  CHECK(around(Reach::Neighbours) == "%v0 t.a* t.b t.c*");
  CHECK(around(Reach::Producers) == "%v0 t.a t.b");
  CHECK(around(Reach::Consumers) == "t.b t.c t.d t.e");
}

TEST_CASE("A diff is one graph in which what stayed is drawn once", "[graph]") {
  const DiffPtr diff =
      computeDiff(function("%a = t.a %v0\n%b = t.old %a\nt.c %b\n"), function("%a = t.a %v0\n%b = t.new %a\nt.c %b\n"));
  const FlowGraph graph = dataflowGraph({diff->snapshot(Side::After), Side::After, diff}, {});
  CHECK(nodesOf(graph) == "%v0 +t.new -t.old t.a ~t.c");
  CHECK(edgesOf(graph) == "%v0>t.a:f32 +t.a>t.new +t.new>t.c -t.a>t.old -t.old>t.c");
}

TEST_CASE("Graphs stay small however large the module is, and any op can be revealed", "[graph]") {
  const std::array snapshots{chain(10'000, [](int index) { return index * 7919 % 10'007 % index; }),
                             chain(100'000, [](int) { return 0; }), chain(100, [](int index) { return index - 1; })};
  for (const SnapshotPtr& snapshot : snapshots) {
    const OpRef middle{Side::After, snapshot->ops()[snapshot->ops().size() / 2]};
    for (const DataflowOptions& options :
         {DataflowOptions{.revealed = middle}, DataflowOptions{.reach = Reach::Producers, .focus = {middle.op}}}) {
      const FlowGraph graph = dataflowGraph({snapshot}, options);
      CHECK(graph.nodes.size() <= 200);
      CHECK(graph.edges.size() <= 1000);
      CHECK(graph.nodes[graph.nodeOf(middle)].op == middle);
    }
  }
}

TEST_CASE("Blocks are nodes and branches are edges", "[graph]") {
  const SnapshotPtr snapshot =
      function("cf.br ^head\n^exit:\nreturn\n^head:\ncf.cond_br %v0, ^body, ^exit\n^body:\ncf.br ^head\n");
  const std::vector<RegionId> regions = regionsWorthDrawing(*snapshot);
  CHECK(regions == std::vector{branchingRegionNear(*snapshot, OpId::None)});
  CHECK(edgesOf(controlFlowGraph(*snapshot, Side::After, regions, OpId::None, 10)) ==
        "^body<^head ^head>^body:true ^head>^exit:false entry>^head");
  const FlowGraph part = controlFlowGraph(*snapshot, Side::After, regions, OpId{4}, 2);
  CHECK(nodesOf(part) == "^body ^head*");
  CHECK(part.omitted == "2 blocks left out");
}

TEST_CASE("Every file of the corpus gives graphs whose parts exist", "[shared][graph]") {
  for (const char* folder : {"npu", "iree", "upstream", "others", "models"}) {
    DiffPtr diff = computeDiff(readMlir(""), readMlir(""));
    for (const auto& path : filesBelow(sharedFile("corpus") / folder)) {
      INFO(path);
      const SnapshotPtr snapshot = readMlir(readFile(path));
      diff = computeDiff(diff->snapshot(Side::After), snapshot);
      for (const FlowGraph& graph :
           {dataflowGraph({snapshot}, {}), dataflowGraph({snapshot, Side::After, diff}, {}),
            controlFlowGraph(*snapshot, Side::After, regionsWorthDrawing(*snapshot), OpId::None, 100)}) {
        CHECK(graph.nodes.size() <= 300);
        CHECK(std::ranges::all_of(graph.edges, [&](const FlowGraph::Edge& edge) {
          return std::max(edge.from, edge.to) < graph.nodes.size();
        }));
      }
    }
  }
}

} // namespace irscope::test
