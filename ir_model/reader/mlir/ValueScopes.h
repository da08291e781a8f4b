#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

namespace irscope {

/// Links uses to definitions by MLIR's rules: a name holds in its region and those within, also before its
/// definition. Each operation takes constant time, amortised.
class ValueScopes {
public:
  /// What enter() returns and leave() takes.
  struct Scope {
    std::size_t firstShadowed = 0;
    std::uint32_t begin = 0;
  };

  /// Fills in `uses` as their definitions turn up.
  ValueScopes(std::vector<Use>& uses, std::size_t textSize);

  /// Starts a scope at an offset of the text. Returns the one that it is in.
  Scope enter(std::uint32_t begin);
  void leave(Scope outer);

  /// Gives `name` to `values`. False if this scope has the name already.
  bool define(std::string_view name, IdRange<ValueId> values);
  /// What "%x" or "%x#1" means now; None if the name is not in scope.
  ValueId lookUp(std::string_view text);
  /// Keeps a use whose name was not in scope, for a later definition.
  void await(std::string_view text, UseId use);

private:
  static constexpr std::uint32_t noWaiter = 0xffffffff;
  struct Binding {
    IdRange<ValueId> values;
    std::uint32_t scopeBegin = 0;
  };
  struct Slot {
    Binding binding;
    std::uint32_t lastWaiter = noWaiter;
  };
  struct Waiter {
    UseId use;
    std::uint32_t resultNumber;
    std::uint32_t previous;
  };
  /// Printed IR numbers most of its values, and an array finds those faster than a hash table.
  struct SlotId {
    bool isNumbered;
    std::uint32_t index;
  };

  SlotId slotFor(std::string_view name);
  Slot& slot(SlotId id) { return (id.isNumbered ? m_numbered : m_named)[id.index]; }

  std::vector<Use>& m_uses;
  std::size_t m_numberLimit;
  std::vector<Slot> m_numbered;
  std::vector<Slot> m_named;
  llvm::DenseMap<llvm::StringRef, std::uint32_t> m_slotOfName;
  std::vector<std::pair<SlotId, Binding>> m_shadowed;
  std::vector<Waiter> m_waiters;
  Scope m_scope;
};

} // namespace irscope
