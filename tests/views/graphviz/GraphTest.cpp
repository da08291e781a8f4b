#include "tests/support/Catch.h"
#include "tests/views/graphviz/SampleGraphs.h"

#include <random>

namespace irscope::test {
namespace {

TEST_CASE("Random graphs with cycles and groups are laid out without overlap", "[graphviz]") {
  std::mt19937 random(GENERATE(1, 2, 3, 4));
  Graph graph = chainGraph(25);
  graph.direction = random() % 2 == 0 ? Graph::Direction::Down : Graph::Direction::Right;
  graph.groups = {{.title = "outer", .subject = nodeSubject(100)},
                  {.title = "inner", .subject = nodeSubject(101), .parent = 0},
                  {.title = "empty"}};
  for (GraphNode& node : graph.nodes) node.group = std::array{noGroup, 0U, 1U}[random() % 3];
  for (int count = 0; count < 15; ++count)
    graph.edges.push_back(
        {static_cast<std::uint32_t>(random() % 25), static_cast<std::uint32_t>(random() % 25), "label"});
  const PicturePtr picture = drawn(graph);

  const Viewport view{picture->bounds(), picture->bounds()};
  for (std::uint32_t node = 0; node < 25; ++node) {
    const QRectF box = picture->locate(nodeSubject(node)).value();
    CHECK(picture->bounds().contains(box));
    CHECK(picture->pick(box.center(), view).value().item == node);
    if (graph.nodes[node].group != noGroup)
      CHECK(picture->locate(nodeSubject(100 + graph.nodes[node].group))->contains(box));
    for (std::uint32_t other = 0; other < node; ++other)
      REQUIRE_FALSE(box.intersects(*picture->locate(nodeSubject(other))));
  }
}

TEST_CASE("An edge can be picked and located by its two ops", "[graphviz]") {
  const PicturePtr picture = drawn(chainGraph(3));
  const Subject edge{Side::After, OpId{2}, OpId{1}};
  const Pick pick = picture->pick(picture->locate(edge)->center(), {picture->bounds(), picture->bounds()}).value();
  CHECK(pick.kind == Pick::Kind::Edge);
  CHECK(pick.subject == edge);
}

TEST_CASE("A layout can be cancelled, and too large a graph is refused", "[graphviz]") {
  std::stop_source stop;
  stop.request_stop();
  Graph tangled = chainGraph(2000);
  for (std::uint32_t node = 0; node < 1000; ++node) tangled.edges.push_back({node, 1999 - node});
  CHECK(llvm::toString(drawGraph(tangled, stop.get_token()).takeError()) == "the layout was cancelled");
  CHECK(llvm::StringRef(llvm::toString(drawGraph(chainGraph(maxGraphNodes + 1)).takeError())).contains("3001 nodes"));
}

} // namespace
} // namespace irscope::test
