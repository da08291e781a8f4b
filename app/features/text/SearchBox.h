#pragma once

#include "views/support/LatestJob.h"
#include "views/text/TextPainter.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QToolButton;

namespace irscope {

class Navigator;
class TextPane;

/// Searches the texts of a pane as the user types, and again whenever the pane shows others.
class SearchBox : public QWidget {
public:
  SearchBox(TextPane& pane, Navigator& navigator);

  /// Takes the focus, and the text selected in the pane as the pattern.
  void begin();
  /// Goes through the matches after the step, then those before it, and round.
  void goToMatch(bool forward);

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  void search(bool thenGo);
  std::size_t matchCount(Side side) const;
  /// How many matches come before the place.
  std::size_t rankOf(TextPlace place) const;
  void show(std::size_t rank);
  void showCount(std::optional<std::size_t> rank);

  TextPane& m_pane;
  Navigator& m_navigator;
  QLineEdit* m_pattern;
  QToolButton* m_isRegex;
  QLabel* m_count;
  bool m_isCutShort = false;
  LatestJob m_job;
};

} // namespace irscope
