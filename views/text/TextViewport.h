#pragma once

#include "views/text/TextPainter.h"

#include <QAbstractScrollArea>

namespace irscope {

class OverviewStrip;

/// Scrolls and paints a document. Only the lines and columns in view are ever laid out or drawn.
class TextViewport : public QAbstractScrollArea {
  Q_OBJECT

public:
  explicit TextViewport(QWidget* parent = nullptr);

  /// Null while a message is shown.
  const TextLayout* textLayout() const { return m_layout.get(); }
  const TextMarks& marks() const { return m_marks; }
  const TextOptions& options() const { return m_options; }
  const QString& message() const { return m_message; }
  LinePosition top() const { return m_top; }
  int linesInView() const;

  /// Shows the message in place of any text.
  void showMessage(const QString& message);
  void setOptions(TextOptions options);
  void setCodeFont(const QFont& font);
  const QFont& codeFont() const { return m_font; }
  /// Changes the layout, keeping the text at the top of the view in place.
  void rearrange(const std::function<void(TextLayout&)>& change);
  void setMatches(PerSide<RangesPtr> matches);
  void setOccurrences(PerSide<RangesPtr> occurrences);

  void scrollTo(LinePosition top);
  /// Opens what hides the place and, if it is not well in view, scrolls it to the given line of the view.
  void reveal(TextPlace place, std::optional<int> line = std::nullopt);
  /// Where the character is drawn; empty if its line is out of view.
  std::optional<QRectF> rectOf(TextPlace place) const;

protected:
  struct Hit {
    enum class Area : std::uint8_t { Blame, Number, Fold, Text };

    std::shared_ptr<const LaidRow> row;
    const Cell* cell = nullptr; ///< Null in a collapsed row, and opposite a row that one side lacks.
    Area area = Area::Text;
    const Span* span = nullptr; ///< The one under the point, if any.
    bool isPastEnd = false;     ///< Of the row's text.
    std::uint32_t offset = 0;   ///< Of the character under the point.
    std::uint32_t boundary = 0; ///< The nearest place between two characters.
  };

  Hit hitAt(LinePosition position, int column, double x) const;
  Hit hitAt(QPointF point) const;
  int columnAt(double x) const;
  /// The distance of a place from the left edge of the view, whether or not its line is in view.
  double xOf(TextPlace place) const;
  void scrollSidewaysTo(TextPlace place);

  /// Starts afresh with a document, at its top and without marks.
  void replaceDocument(TextDocumentPtr document);
  void changeMarks(const std::function<void(TextMarks&)>& change);
  void setSelectedText(PerSide<ByteRange> ranges);

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;

private:
  GridSize grid() const;
  LinePosition lastTop() const;
  void updateScrollBars();

  OverviewStrip* m_strip;
  std::unique_ptr<TextLayout> m_layout;
  TextMarks m_marks;
  TextOptions m_options;
  QFont m_font;
  QString m_message;
  LinePosition m_top;
  double m_wheelRest = 0;
  bool m_settingScrollBars = false;
};

} // namespace irscope
