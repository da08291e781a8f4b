#pragma once

#include "views/chrome/StartPage.h"

#include <QJsonObject>

// The files that the start page offers.
namespace irscope {

QList<StartPage::Entry> bundledSamples();
/// The state that a bundled sample starts its features in, such as its pipeline. Empty for any other file.
QJsonObject featuresOfSample(const QString& path);

/// Newest first, less those that no longer exist.
QList<StartPage::Entry> recentFiles();
void addRecentFile(const QString& path);

} // namespace irscope
