#pragma once

#include "views/canvas/Canvas.h"
#include "views/schedule/ScheduleSheets.h"
#include "views/support/LatestJob.h"

class QBoxLayout;
class QComboBox;
class QLabel;
class QSplitter;
class QToolButton;

namespace irscope {

class Session;
class Workbench;

/// What the Barriers and CMX panes share: they follow the session's frame and selection, read the schedule and draw
/// it off the GUI thread, and show it before a step, after it, or both. The canvases are named "ID.before" and
/// "ID.after".
class SchedulePane : public QWidget {
public:
  /// Adds the pane to the window, with the command "export.ID".
  SchedulePane(Workbench& workbench, const QString& id, const QString& title, const QString& exportName);

  /// The side that the user is looking at; of two, the later.
  Side leadingSide() const { return shows(Side::After) ? Side::After : Side::Before; }
  /// Null until that side is read, and if it has no schedule.
  const ScheduleIndexPtr& scheduleOn(Side side) const { return sideOf(side).index; }

protected:
  /// Runs on a pool thread, so it must not see the pane.
  using Painter = std::function<llvm::Expected<Sheet>(const ScheduleView&, const std::stop_token&)>;

  /// Captures the state of the controls.
  virtual Painter painter() = 0;
  /// Called when scheduleOn() has changed, before drawing.
  virtual void scheduleChanged() {}
  virtual void scheduleRead(bool /*isThere*/) {}
  virtual void selectionChanged() { redraw(Canvas::View::Keep); }
  virtual void drawn(Side /*side*/, const Sheet& /*sheet*/) {}

  void redraw(Canvas::View view);
  /// Shows just that side.
  void turnTo(Side side);
  /// Plain text beside the controls; if empty, what the picture says of itself.
  void setStatus(const QString& text);
  QComboBox* addChoice(const QString& name, const QString& description, const QStringList& items);
  QToolButton* addToggle(const QString& name, const QString& text, const QString& description);
  Canvas& canvasOn(Side side) const { return *sideOf(side).canvas; }

  Session& m_session;
  QSplitter* m_splitter;

private:
  struct Reading {
    npu::AnalysisPtr analysis;
    ScheduleIndexPtr index;
    QString problem;
  };
  struct SideState : Reading {
    QWidget* panel = nullptr;
    QLabel* heading = nullptr;
    Canvas* canvas = nullptr;
    std::optional<Sheet> sheet;
  };

  const SideState& sideOf(Side side) const { return m_sides[indexOf(side)]; }
  bool shows(Side side) const;
  void addCanvases(Workbench& workbench, const QString& title, QAction* exportAction);
  void keepInStepWith(Side side);
  void read();
  void adopt(std::array<Reading, 2> readings);
  void followSelection();
  bool chooseFunctionHolding(Side side, OpId op);
  llvm::Expected<Sheet> sheet() const;

  QString m_id;
  QBoxLayout* m_controls;
  QLabel* m_status;
  QComboBox* m_function;
  QComboBox* m_sideChoice;
  QString m_chosenFunction;
  std::array<SideState, 2> m_sides;
  double m_lastLength = 0;  ///< Of the time axis last drawn.
  bool m_resetsView = true; ///< Outlasts a drawing that is cancelled by the next.
  LatestJob m_reading, m_drawing;
};

SchedulePane& installBarrierPane(Workbench& workbench);
void installMemoryPane(Workbench& workbench);

} // namespace irscope
