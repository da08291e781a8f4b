#include "ir_model/reader/Reader.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

namespace irscope::test {
namespace {

/// Whether the chunk that holds the offset expects MLIR to reject it.
bool isInvalidOnPurpose(const Snapshot& snapshot, std::uint32_t offset) {
  const auto starts = snapshot.chunkStarts();
  const auto next = std::ranges::upper_bound(starts, offset);
  const std::uint32_t begin = next == starts.begin() ? 0 : *std::prev(next);
  const std::uint32_t end = next == starts.end() ? snapshot.source().bytes().size() : *next;
  return snapshot.text({begin, end}).find("expected-error") != std::string_view::npos;
}

} // namespace

TEST_CASE("Every valid file of the corpus reads without a diagnostic", "[shared][reader]") {
  for (const char* folder : {"npu", "iree", "upstream", "others", "models"}) {
    for (const auto& path : filesBelow(sharedFile("corpus") / folder)) {
      const SnapshotPtr snapshot = readMlir(readFile(path));
      std::string problems;
      for (const Diagnostic& each : snapshot->diagnostics())
        if (!isInvalidOnPurpose(*snapshot, each.where.begin))
          problems += path.string() + ":" + std::to_string(snapshot->source().positionAt(each.where.begin).line) +
                      ": " + each.message + "\n";
      INFO(path);
      CHECK_THAT(problems, Catch::Matchers::Equals(""));
      CHECK(!snapshot->ops().empty());
    }
  }
}

TEST_CASE("The GRU samples have one op for each trailing location", "[shared][reader]") {
  CHECK(readMlir(readFile(sharedFile("samples/gru-source.mlir")))->ops().size() == 16);
  CHECK(readMlir(readFile(sharedFile("samples/gru-schedule.mlir")))->ops().size() == 236);
}

} // namespace irscope::test
