#pragma once

#include "ir_model/trace/Trace.h"

namespace irscope {

/// A trace that shares its first steps with another and then goes its own way. Its own steps are indexed from 0.
class Continuation : public Trace {
public:
  Continuation(TracePtr base, StepId lastShared) : m_base(std::move(base)), m_lastShared(lastShared) {}

  const TracePtr& base() const { return m_base; }
  StepId lastShared() const { return m_lastShared; }
  bool owns(StepId id) const { return id > m_lastShared; }

  std::string name() const final { return m_base->name(); }
  std::uint32_t stepCount() const final { return indexOf(m_lastShared) + ownStepCount(); }
  Step step(StepId id) const final { return owns(id) ? ownStep(ownIndex(id)) : m_base->step(id); }
  llvm::Expected<SourceTextPtr> text(StepId id, Side side) const final {
    return owns(id) ? ownText(ownIndex(id), side) : m_base->text(id, side);
  }
  std::vector<ObservedLink> observedLinks(StepId id) const final {
    return owns(id) ? ownLinks(ownIndex(id)) : m_base->observedLinks(id);
  }

protected:
  std::uint32_t ownIndex(StepId id) const { return indexOf(id) - indexOf(m_lastShared) - 1; }
  StepId idOfOwn(std::uint32_t index) const { return idAt<StepId>(indexOf(m_lastShared) + 1 + index); }

  virtual std::uint32_t ownStepCount() const = 0;
  virtual Step ownStep(std::uint32_t index) const = 0;
  virtual llvm::Expected<SourceTextPtr> ownText(std::uint32_t index, Side side) const = 0;
  virtual std::vector<ObservedLink> ownLinks(std::uint32_t) const { return {}; }

private:
  TracePtr m_base;
  StepId m_lastShared;
};

/// The user's edit of the IR after a step, as one more step.
class EditedTrace final : public Continuation {
public:
  EditedTrace(TracePtr base, StepId step, SourceTextPtr edited, std::string title = "Your edit")
      : Continuation(std::move(base), step), m_edited(std::move(edited)), m_title(std::move(title)) {}

private:
  std::uint32_t ownStepCount() const override { return 1; }
  Step ownStep(std::uint32_t) const override { return {.pass = m_title}; }
  llvm::Expected<SourceTextPtr> ownText(std::uint32_t, Side side) const override {
    return side == Side::After ? m_edited : base()->text(lastShared(), Side::After);
  }

  SourceTextPtr m_edited;
  std::string m_title;
};

constexpr StepId nextStep(StepId id) { return idAt<StepId>(indexOf(id) + 1); }
constexpr StepId previousStep(StepId id) { return id == StepId::Input ? id : idAt<StepId>(indexOf(id) - 1); }

} // namespace irscope
