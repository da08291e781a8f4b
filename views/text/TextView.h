#pragma once

#include "views/text/TextViewport.h"

#include <QBasicTimer>

namespace irscope {

/// IR text with a caret, worked by mouse and keyboard. It reports what the user wants and changes no shared state.
/// Methods about the text need a document to be shown.
class TextView : public TextViewport {
  Q_OBJECT

public:
  explicit TextView(QWidget* parent = nullptr);

  /// Keeps the place if the text is much the same, and otherwise starts at the first change.
  void setDocument(TextDocumentPtr document);
  /// Marks the ops; the first of each side is the one picked. If that is news, it is brought into view, on
  /// `preferred` where it can be; after a change of document, to the height at which the last one stood.
  void setSelectedOps(const PerSide<std::vector<OpId>>& ops, Side preferred);

  TextPlace caret() const { return m_caret; }
  /// The op that the caret is in, or whose row it is on; None outside all ops.
  OpId opAtCaret() const;
  /// The original text that is selected or, without a selection, that of the op or row at the caret.
  std::string_view textToCopy() const;

  /// Puts the caret at the place, as the user would, and selects `length` bytes from there.
  void goTo(TextPlace place, std::uint32_t length = 0);
  /// To the next or previous run of changes, going round at the ends.
  void goToChange(bool forward);
  void switchSide();
  /// Folds the row at the caret, or else the region around it.
  void foldAtCaret();
  void unfoldAtCaret();

Q_SIGNALS:
  /// By the user or by goTo(); not by a change of document or selection.
  void caretMoved();
  void definitionRequested();
  void selectionDismissed();
  void zoomRequested(int steps);
  void stepRequested(irscope::StepId step);
  /// The pointer rests on a place or, if `hidden` is not empty, on what stands for that text.
  void hovered(irscope::TextPlace place, irscope::ByteRange hidden, QPoint globalPosition);

protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void timerEvent(QTimerEvent* event) override;
  bool viewportEvent(QEvent* event) override;

private:
  const TextDocument& document() const { return textLayout()->document(); }
  void setCaret(TextPlace place, std::uint32_t anchor);
  void moveCaret(TextPlace place, bool extend);
  std::optional<TextPlace> startOfRow(std::uint32_t documentRow, Side preferred) const;
  std::optional<TextPlace> placeForKey(const QKeyEvent& event);
  TextPlace placeBeside(bool forward, bool byToken) const;
  TextPlace placeAtDistance(int lines, double x) const;
  bool pressControl(const Hit& hit);
  void dragTo(QPointF point);
  void showToolTip(const QHelpEvent& event);

  TextPlace m_caret;
  std::uint32_t m_anchor = 0;      ///< The other end of the selected text, on the caret's side.
  std::optional<double> m_goalX;   ///< Where moving up and down tries to stay.
  std::optional<int> m_pickedLine; ///< Where in the view the picked op stood in the last document.
  std::optional<QPointF> m_dragPoint;
  QBasicTimer m_dragScroll;
  int m_zoomRest = 0;
};

} // namespace irscope
