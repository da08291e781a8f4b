#pragma once

#include "ir_model/notes/Note.h"
#include "views/text/RowText.h"
#include "views/text/TextDocument.h"
#include "views/text/VisibleRows.h"

#include <functional>
#include <map>
#include <set>

namespace irscope {

struct TextOptions {
  bool wrap = true;
  bool hideLocations = false;
  bool shortenTypes = false;
  bool collapseUnchanged = true;
};

/// Even without wrapping, a line ends after this many characters.
inline constexpr std::uint32_t longestLine = 8192;

/// The room that one character takes, in pixels.
struct GridSize {
  double characterWidth = 0;
  double lineHeight = 0;
};

/// The step that last touched each op of the document's main side.
struct Blame {
  std::vector<StepId> steps; ///< Empty while it is not known.
  std::function<QString(StepId)> nameOf;
};

/// A line on display. Rows wrap, and only those in view are measured, so lines have no running number.
struct LinePosition {
  std::uint32_t index = 0; ///< Into VisibleRows.
  std::uint32_t line = 0;

  auto operator<=>(const LinePosition&) const = default;
};

/// One line of a diagnostic or a note, shown below its row.
struct Remark {
  std::optional<Severity> severity; ///< Empty for a note of the user's.
  QString text;
};

/// The row of one text that fills one column of a row on display.
struct Cell {
  enum class Fold : std::uint8_t { None, Open, Closed };

  Side side = Side::After;
  ChangeKind kind = ChangeKind::Same;
  std::uint64_t fileLine = 0;
  RowText text;
  std::vector<OpId> ops; ///< Those with text of their own here.
  std::vector<ByteRange> differences;
  std::vector<Remark> remarks;
  Fold fold = Fold::None;
  bool highlighted = false;
  bool bookmarked = false;
  std::optional<StepId> blame;
};

struct LaidRow {
  VisibleRows::Entry entry;
  std::array<std::optional<Cell>, 2> cells; ///< By column; none in a collapsed row.
  std::uint32_t lineCount = 1;
  std::optional<Hunk> folded; ///< The rows that are folded into this one.
};

/// Where the parts of one column start, from left to right.
struct ColumnGeometry {
  double left = 0, number = 0, sign = 0, fold = 0, text = 0, right = 0;
  std::uint32_t characters = 0; ///< How many fit on a line.
};

/// Arranges a document for a grid and a width, with its folds and notes. Rows are laid out when asked for, so no
/// method's time grows with the text. Any change invalidates positions. One thread at a time may use it.
class TextLayout {
public:
  TextLayout(TextDocumentPtr document, TextOptions options, GridSize grid, double width);

  const TextDocument& document() const { return *m_document; }
  const TextDocumentPtr& documentPtr() const { return m_document; }
  const TextOptions& options() const { return m_options; }
  const VisibleRows& rows() const { return m_rows; }
  const std::shared_ptr<const Blame>& blame() const { return m_blame; }
  double width() const { return m_width; }
  double characterWidth() const { return m_grid.characterWidth; }
  double lineHeight() const { return m_grid.lineHeight; }
  int columnCount() const { return m_document->hasTwoColumns() ? 2 : 1; }
  int columnOf(Side side) const { return m_document->hasTwoColumns() && side == Side::After ? 1 : 0; }
  ColumnGeometry geometry(int column) const;

  void setOptions(TextOptions options);
  void setSize(GridSize grid, double width);
  void setNotes(Side side, const std::vector<PlacedNote>& notes);
  void setBlame(std::shared_ptr<const Blame> blame);

  std::shared_ptr<const LaidRow> row(std::uint32_t index) const;
  /// Stops at the first and the last line.
  LinePosition advance(LinePosition position, int lines) const;
  /// The number of lines from `from` down to `to`; empty if that is negative or above `limit`.
  std::optional<int> distance(LinePosition from, LinePosition to, int limit) const;
  /// For a place that is not on display, the line that stands for it.
  LinePosition positionOf(TextPlace place) const;

  /// Opens whatever hides the place.
  void uncover(TextPlace place);
  /// Shows rows that are collapsed as unchanged.
  void expand(Hunk rows);
  /// Folds the regions that open in a row, or else its constants; false if it has neither.
  bool fold(std::uint32_t documentRow);
  /// Undoes the fold of a row's regions, or else shows all of its own text.
  void unfold(std::uint32_t documentRow);
  void foldRegionsOf(Side side, std::span<const OpId> ops);
  void unfoldAll();

private:
  Cell layCell(std::uint32_t documentRow, Side side) const;
  void addRemarks(Cell& cell) const;
  std::optional<Hunk> insideOf(Side side, RegionId region) const;
  std::optional<Hunk> regionOpeningIn(std::uint32_t documentRow, const Cell& cell) const;
  void arrangeRows();

  TextDocumentPtr m_document;
  TextOptions m_options;
  GridSize m_grid;
  double m_width;
  PerSide<std::multimap<OpId, PlacedNote>> m_notes;
  std::shared_ptr<const Blame> m_blame;
  std::map<std::uint32_t, std::uint32_t> m_folds; ///< From the first hidden row to the end of the fold.
  std::set<std::uint32_t> m_unabridged;
  std::vector<Hunk> m_expanded;
  VisibleRows m_rows;
  mutable std::unordered_map<std::uint32_t, std::shared_ptr<const LaidRow>> m_laid;
};

} // namespace irscope
