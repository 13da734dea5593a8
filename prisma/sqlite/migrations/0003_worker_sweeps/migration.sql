-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Worker" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "host" TEXT NOT NULL,
    "pid" INTEGER NOT NULL,
    "flows" TEXT NOT NULL,
    "active" INTEGER NOT NULL,
    "capacity" INTEGER NOT NULL,
    "draining" BOOLEAN NOT NULL DEFAULT false,
    "job" TEXT,
    "startedAt" REAL NOT NULL,
    "seenAt" REAL NOT NULL,
    "sweptAt" REAL NOT NULL DEFAULT 0
);
INSERT INTO "new_Worker" ("active", "capacity", "draining", "flows", "host", "id", "job", "pid", "seenAt", "startedAt") SELECT "active", "capacity", "draining", "flows", "host", "id", "job", "pid", "seenAt", "startedAt" FROM "Worker";
DROP TABLE "Worker";
ALTER TABLE "new_Worker" RENAME TO "Worker";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
