#pragma once

#include "ir_model/notes/Annotation.h"

#include <QObject>
#include <QUndoStack>

namespace irscope {

/// The user's annotations, with undo. GUI thread only.
class Notebook : public QObject {
  Q_OBJECT

public:
  const std::vector<Annotation>& annotations() const { return m_annotations; }
  QUndoStack& history() { return m_history; }

  /// An edit that can be undone; `what` names it in the Edit menu.
  void edit(const QString& what, std::vector<Annotation> annotations);
  /// Starts afresh, with nothing to undo.
  void reset(std::vector<Annotation> annotations);
  /// The steps after `last` are gone. What was written about them becomes notes on `last`, so that nothing is lost.
  void dropStepsAfter(StepId last);

  /// Sets aside the annotations after `lastShared`, while other steps stand in their place.
  void beginDetour(StepId lastShared);
  void endDetour();
  /// What endDetour() would leave; the same as annotations() at other times.
  std::vector<Annotation> lastingAnnotations() const;

Q_SIGNALS:
  void changed();

private:
  class Edit;

  std::vector<Annotation> m_annotations;
  QUndoStack m_history;
  std::optional<StepId> m_detourAfter;
  std::vector<Annotation> m_setAside;
};

} // namespace irscope
