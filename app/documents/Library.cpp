#include "app/documents/Library.h"

#include "ir_model/support/Installation.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QSettings>

namespace irscope {
namespace {

constexpr const char* recentKey = "files/recent";

QString samplePath(const QString& file) { return QDir(resourcePath("samples")).filePath(file); }

QJsonArray sampleIndex() {
  QFile file(samplePath("index.json"));
  return file.open(QIODevice::ReadOnly) ? QJsonDocument::fromJson(file.readAll())["samples"].toArray() : QJsonArray();
}

} // namespace

QList<StartPage::Entry> bundledSamples() {
  QList<StartPage::Entry> samples;
  for (const QJsonValue sample : sampleIndex())
    samples.append(
        {sample["title"].toString(), sample["description"].toString(), samplePath(sample["file"].toString())});
  return samples;
}

QJsonObject featuresOfSample(const QString& path) {
  for (const QJsonValue sample : sampleIndex())
    if (QFileInfo(samplePath(sample["file"].toString())) == QFileInfo(path))
      return {{"runner", QJsonObject{{"pipeline", sample["pipeline"]}}}};
  return {};
}

QList<StartPage::Entry> recentFiles() {
  QList<StartPage::Entry> recent;
  for (const QString& path : QSettings().value(recentKey).toStringList())
    if (const QFileInfo file(path); file.exists()) recent.append({file.fileName(), file.path(), path});
  return recent;
}

void addRecentFile(const QString& path) {
  constexpr int maxRecent = 10;
  const QFileInfo file(path);
  if (!file.isFile() && !file.isDir()) return;
  QStringList paths = QSettings().value(recentKey).toStringList();
  paths.prepend(QDir::cleanPath(file.absoluteFilePath()));
  paths.removeDuplicates();
  QSettings().setValue(recentKey, paths.mid(0, maxRecent));
}

} // namespace irscope
