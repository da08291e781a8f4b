#include "ir_model/diff/Alignment.h"
#include "ir_model/diff/Hash.h"
#include "ir_model/diff/Summary.h"
#include "ir_model/graph/Dataflow.h"
#include "ir_model/lineage/StepLinks.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/syntax/Lexer.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <random>

namespace irscope::test {
namespace {

struct Splice {
  ByteRange range;
  std::string text;
};

std::string spliced(std::string_view text, std::vector<Splice> splices) {
  std::ranges::stable_sort(splices, {}, [](const Splice& splice) { return splice.range.begin; });
  std::string result;
  std::uint32_t at = 0;
  for (const Splice& splice : splices) {
    result.append(text.substr(at, splice.range.begin - at)).append(splice.text);
    at = splice.range.end;
  }
  return result.append(text.substr(at));
}

/// Gives every value, block and alias another name.
std::string renamed(const Snapshot& snapshot) {
  std::vector<Splice> splices;
  Lexer lexer(snapshot.source().bytes());
  while (const Token token = lexer.next()) {
    const std::string_view name = token.text.substr(0, token.text.find('#', 1));
    const ByteRange range = snapshot.source().rangeOf(name);
    if (token.kind == TokenKind::Value || token.kind == TokenKind::Block || snapshot.findAlias(name, range.begin))
      splices.push_back({range, name.front() + ("n" + std::to_string(hashOf(name) >> 24))});
  }
  return spliced(snapshot.source().bytes(), splices);
}

enum class EditKind : std::uint8_t { Insert, Duplicate, Delete, Move, Retype, Rewire };
constexpr std::array editKinds{EditKind::Insert, EditKind::Duplicate, EditKind::Delete,
                               EditKind::Move,   EditKind::Retype,    EditKind::Rewire};

/// Edits a snapshot's text, each time at an op that no earlier edit touched, and counts what a diff should find.
class Editor {
public:
  Editor(SnapshotPtr snapshot, std::mt19937& random)
      : m_snapshot(std::move(snapshot)), m_ir(*m_snapshot), m_random(random) {}

  /// False if the snapshot has no op that suits.
  bool edit(EditKind kind) {
    for (int attempt = 0; attempt < 50; ++attempt) {
      const OpId op = m_ir.ops()[m_random() % m_ir.ops().size()];
      if (isFree(op) && m_ir.op(op).regions.empty() && !siblingsAfter(op).empty() && tryEdit(kind, op)) {
        m_touched.insert(op);
        m_log += llvm::formatv("edit {0} at line {1}; ", indexOf(kind), m_ir.line(op));
        return true;
      }
    }
    return false;
  }

  DiffPtr diff() const {
    return computeDiff(m_snapshot, readMlir(renamed(*readMlir(spliced(m_ir.source().bytes(), m_splices)))));
  }
  const DiffCounts& expected() const { return m_expected; }
  const std::string& log() const { return m_log; }

private:
  bool isFree(OpId op) const { return !m_touched.contains(op); }
  std::string textOf(OpId op) const { return std::string(m_ir.text(m_ir.op(op).text)); }
  void insertBefore(OpId op, const std::string& text) {
    m_splices.push_back({{m_ir.op(op).text.begin, m_ir.op(op).text.begin}, text + "\n"});
  }
  std::string freshName() const { return "%fresh" + std::to_string(m_splices.size()); }

  std::vector<OpId> siblingsAfter(OpId op) const {
    std::vector<OpId> siblings;
    if (m_ir.op(op).block == BlockId::None) return siblings;
    for (const OpId next : Snapshot::Siblings(m_ir, {m_ir.op(op).subtreeEnd, m_ir.block(m_ir.op(op).block).ops.last})) {
      siblings.push_back(next);
      if (siblings.size() == 20) break;
    }
    return siblings;
  }

  OpId firstUser(OpId op) const {
    OpId first = OpId::None;
    for (const ValueId result : m_ir.op(op).results)
      for (const UseId use : m_ir.usesOf(result)) first = std::min(first, m_ir.use(use).user);
    return first;
  }

  /// The text after the results. Passing an op that reads the same is no move, or may as well be a change of users.
  std::string_view body(OpId op) const { return m_ir.text({m_ir.op(op).nameText.begin, m_ir.op(op).locationBegin}); }

  bool tryEdit(EditKind kind, OpId op) {
    switch (kind) {
    case EditKind::Insert: insertBefore(op, freshName() + " = \"test.new\"() : () -> i32"); return ++m_expected.added;
    case EditKind::Duplicate:
      if (m_ir.op(op).results.size() != 1) return false;
      insertBefore(op, freshName() + " = " + std::string(body(op)));
      return ++m_expected.added;
    case EditKind::Delete:
      if (firstUser(op) != OpId::None) return false;
      m_splices.push_back({m_ir.op(op).text, ""});
      return ++m_expected.removed;
    case EditKind::Move: return move(op);
    case EditKind::Retype: return retype(op);
    case EditKind::Rewire: break;
    }
    return rewire(op);
  }

  bool move(OpId op) {
    const std::vector<OpId> siblings = siblingsAfter(op);
    const std::span passed = std::span(siblings).first(m_random() % siblings.size());
    const OpId target = siblings[passed.size()];
    if (passed.empty() || target > firstUser(op) || !isFree(target)) return false;
    if (std::ranges::any_of(passed, [&](OpId other) { return body(other) == body(op) || !isFree(other); }))
      return false;
    m_splices.push_back({m_ir.op(op).text, ""});
    insertBefore(target, textOf(op));
    m_touched.insert(passed.begin(), passed.end());
    m_touched.insert(target);
    return ++m_expected.moved;
  }

  bool retype(OpId op) {
    Lexer lexer(body(op));
    lexer.next();
    while (const Token token = lexer.next()) {
      if (token.kind != TokenKind::Word ||
          !(token.text.ends_with("f32") || token.text.ends_with("i32") || token.text.ends_with("f16")))
        continue;
      m_splices.push_back({m_ir.source().rangeOf(token.text.substr(token.text.size() - 3)), "i77"});
      return ++m_expected.changed;
    }
    return false;
  }

  /// Makes a later op use this one's result in place of another value.
  bool rewire(OpId op) {
    const std::vector<OpId> siblings = siblingsAfter(op);
    const OpId user = siblings[m_random() % siblings.size()];
    if (m_ir.op(op).results.size() != 1 || m_ir.op(user).uses.empty() || !isFree(user)) return false;
    const Use& use = m_ir.use(m_ir.op(user).uses[m_random() % m_ir.op(user).uses.size()]);
    if (use.value == ValueId::None || body(m_ir.value(use.value).op) == body(op)) return false;
    m_splices.push_back({use.text, std::string(m_ir.text(m_ir.value(m_ir.op(op).results[0]).name))});
    m_touched.insert(user);
    return ++m_expected.changed;
  }

  SnapshotPtr m_snapshot;
  const Snapshot& m_ir;
  std::mt19937& m_random;
  std::vector<Splice> m_splices;
  std::set<OpId> m_touched;
  DiffCounts m_expected;
  std::string m_log;
};

/// Whether the alignment shows each row of both texts once and in order, and marks something if anything differs.
bool showsEveryRow(const Diff& diff) {
  const std::vector<AlignedRow> rows = sideBySideRows(diff);
  for (const Side side : {Side::Before, Side::After}) {
    std::uint32_t next = 0;
    for (const AlignedRow& row : rows)
      if (row.row(side) != AlignedRow::none && row.row(side) != next++) return false;
    if (next != diff.snapshot(side)->source().rowCount()) return false;
  }
  return hunksOf(rows).empty() == diff.isEmpty();
}

/// Edits made together can be read in several ways, as when one removes the only user of what another changes.
struct Tally {
  int trials = 0;
  int inexact = 0;
};

void checkEdits(const std::filesystem::path& path, std::mt19937& random, Tally& combined) {
  const SnapshotPtr snapshot = readMlir(readFile(path));
  if (!snapshot->diagnostics().empty()) return;
  INFO(path);
  CHECK(summaryOf(*Editor(snapshot, random).diff()) == "no differences");

  const auto check = [&](std::span<const EditKind> kinds) {
    Editor editor(snapshot, random);
    if (std::ranges::count_if(kinds, [&](EditKind kind) { return editor.edit(kind); }) == 0) return;
    const DiffPtr diff = editor.diff();
    INFO(editor.log() << summaryOf(*diff));
    if (kinds.size() == 1) {
      CHECK(describe(diff->counts()) == describe(editor.expected()));
    } else {
      CHECK(diff->counts().total() <= 2 * editor.expected().total());
      ++combined.trials;
      combined.inexact += diff->counts() != editor.expected();
    }
    CHECK(diff->textChanges().empty());
    CHECK(showsEveryRow(*diff));
  };
  for (const EditKind& kind : editKinds) check({&kind, 1});
  check(std::array{EditKind::Insert, EditKind::Move, EditKind::Retype, EditKind::Rewire, EditKind::Delete});
}

} // namespace

TEST_CASE("Known edits to the bundled samples are reported exactly", "[diff]") {
  std::mt19937 random(1);
  Tally combined;
  for (const auto& path : filesBelow(projectFile("resources/samples")))
    for (int round = 0; round < 10 && path.extension() == ".mlir"; ++round) checkEdits(path, random, combined);
  CHECK(combined.inexact * 20 < combined.trials);
}

TEST_CASE("Known edits to the corpus are reported exactly", "[shared][diff]") {
  std::mt19937 random(2);
  Tally combined;
  for (const char* folder : {"npu", "iree", "upstream", "others", "models"})
    for (const auto& path : filesBelow(sharedFile("corpus") / folder)) checkEdits(path, random, combined);
  CHECK(combined.inexact * 20 < combined.trials);
}

TEST_CASE("Damage anywhere in the ops of a file is a difference, and nothing built on a diff minds it",
          "[shared][diff]") {
  std::mt19937 random(3);
  for (const char* folder : {"npu", "iree", "upstream", "others"}) {
    for (const auto& path : filesBelow(sharedFile("corpus") / folder)) {
      const SnapshotPtr whole = readMlir(readFile(path));
      const Op& op = whole->op(whole->ops()[random() % whole->ops().size()]);
      const std::string text(whole->source().bytes());
      INFO(path << " at offset " << op.nameText.end);
      const std::string stray = std::array{" 7", " {", " )", " \"", " %lost", " }"}[random() % 6];
      for (const std::string& damaged :
           {text.substr(0, op.nameText.end - 1), std::string(text).insert(op.nameText.end, stray)}) {
        const DiffPtr diff =
            random() % 2 ? computeDiff(whole, readMlir(damaged)) : computeDiff(readMlir(damaged), whole);
        CHECK(!diff->isEmpty());
        CHECK(showsEveryRow(*diff));
        CHECK(StepLinks(*diff).all().size() + diff->counts().removed + 1 >= diff->snapshot(Side::Before)->ops().size());
        CHECK(dataflowGraph({diff->snapshot(Side::After), Side::After, diff}, {}).nodes.size() <= 300);
      }
    }
  }
}

TEST_CASE("The deepest nesting that can be read is compared and drawn", "[diff]") {
  const auto nested = [](const std::string& innermost) {
    std::string text = innermost;
    for (std::uint32_t level = 1; level < maxNesting; ++level) text = "t.r {\n" + text + "}\n";
    return readMlir(text);
  };
  const DiffPtr diff = computeDiff(nested("%0 = t.a 1\nt.b %0\n"), nested("%0 = t.a 2\nt.b %0\n"));
  CHECK(summaryOf(*diff) == "1 t.a changed");
  CHECK(showsEveryRow(*diff));
  CHECK(dataflowGraph({diff->snapshot(Side::After), Side::After, diff}, {}).groups.size() <= 100);
}

} // namespace irscope::test
