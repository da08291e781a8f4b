#pragma once

#include "ir_model/navigation/References.h"
#include "views/support/LatestJob.h"
#include "views/text/TextDocument.h"

#include <QObject>
#include <QPoint>

namespace irscope {

class Session;
class TextPane;

/// Moves the caret to definitions, uses and lines, remembers where it has been, and explains what is under
/// the pointer.
class Navigator : public QObject {
public:
  Navigator(Session& session, TextPane& pane);

  void goToDefinition();
  /// Marks all uses of the name at the caret, and goes to the one after it.
  void goToNextUse();

  void askForLine();
  /// Goes to a place so that going back returns here.
  void jumpTo(TextPlace place, std::uint32_t length = 0);
  /// Call before something else moves the caret far.
  void rememberPlace();
  void goBack() { travel(m_back, m_forward); }
  void goForward() { travel(m_forward, m_back); }
  /// Says something briefly, next to the caret.
  void tell(const QString& message) const;

private:
  struct Visit {
    StepId step = StepId::Input;
    TextPlace place;

    bool operator==(const Visit&) const = default;
  };

  void adoptDocument();
  void markOccurrences();
  void explain(TextPlace place, ByteRange hidden, QPoint globalPosition);
  Visit here() const;
  void travel(std::vector<Visit>& from, std::vector<Visit>& to);
  void arrive(const Visit& visit);

  Session& m_session;
  TextPane& m_pane;
  PerSide<std::shared_ptr<const References>> m_references;
  std::vector<Visit> m_back, m_forward;
  std::optional<Visit> m_destination; ///< In a step that is still being read.
  bool m_inComparison = false;
  LatestJob m_lookup, m_occurrences, m_hover;
};

} // namespace irscope
