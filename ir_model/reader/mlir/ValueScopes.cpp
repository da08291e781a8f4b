#include "ir_model/reader/mlir/ValueScopes.h"

#include <charconv>

namespace irscope {
namespace {

/// "%x#1" gives "%x" and 1.
std::pair<std::string_view, std::uint32_t> splitResultNumber(std::string_view text) {
  const auto hash = std::ranges::find(text, '#');
  if (hash == text.end()) return {text, 0};
  std::uint32_t number = 0xffffffff;
  std::from_chars(hash + 1, text.end(), number);
  return {{text.begin(), hash}, number};
}

ValueId pick(IdRange<ValueId> values, std::uint32_t number) {
  return number < values.size() ? values[number] : ValueId::None;
}

} // namespace

ValueScopes::ValueScopes(std::vector<Use>& uses, std::size_t textSize) : m_uses(uses), m_numberLimit(textSize / 16) {}

ValueScopes::SlotId ValueScopes::slotFor(std::string_view name) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.begin() + 1, name.end(), number);
  if (error == std::errc() && end == name.end() && number < m_numberLimit && (name[1] != '0' || name.size() == 2)) {
    if (number >= m_numbered.size()) m_numbered.resize(number + 1);
    return {true, number};
  }
  const auto [entry, isNew] = m_slotOfName.try_emplace(name, m_named.size());
  if (isNew) m_named.emplace_back();
  return {false, entry->second};
}

ValueScopes::Scope ValueScopes::enter(std::uint32_t begin) {
  return std::exchange(m_scope, {m_shadowed.size(), begin});
}

void ValueScopes::leave(Scope outer) {
  for (; m_shadowed.size() > m_scope.firstShadowed; m_shadowed.pop_back())
    slot(m_shadowed.back().first).binding = m_shadowed.back().second;
  m_scope = outer;
}

bool ValueScopes::define(std::string_view name, IdRange<ValueId> values) {
  const SlotId id = slotFor(name);
  Slot& entry = slot(id);
  const bool isFirst = entry.binding.values.empty() || entry.binding.scopeBegin != m_scope.begin;
  m_shadowed.emplace_back(id, std::exchange(entry.binding, {values, m_scope.begin}));
  for (; entry.lastWaiter != noWaiter; entry.lastWaiter = m_waiters[entry.lastWaiter].previous) {
    const Waiter& waiter = m_waiters[entry.lastWaiter];
    Use& use = m_uses[indexOf(waiter.use)];
    if (use.text.begin < m_scope.begin) break;
    use.value = pick(values, waiter.resultNumber);
  }
  return isFirst;
}

ValueId ValueScopes::lookUp(std::string_view text) {
  const auto [name, number] = splitResultNumber(text);
  return pick(slot(slotFor(name)).binding.values, number);
}

void ValueScopes::await(std::string_view text, UseId use) {
  const auto [name, number] = splitResultNumber(text);
  Slot& entry = slot(slotFor(name));
  m_waiters.push_back({use, number, entry.lastWaiter});
  entry.lastWaiter = m_waiters.size() - 1;
}

} // namespace irscope
