-- AlterTable
ALTER TABLE "Bulk" ADD COLUMN "owner" TEXT;
ALTER TABLE "Bulk" ADD COLUMN "stoppedAt" REAL;

-- AlterTable
ALTER TABLE "Delivery" ADD COLUMN "heldUntil" REAL;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN "files" TEXT;
ALTER TABLE "Run" ADD COLUMN "heldBy" TEXT;

-- AlterTable
ALTER TABLE "Plan" ADD COLUMN "storedAt" REAL;

-- CreateTable
CREATE TABLE "Allowance" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "restoredAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Worker" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "host" TEXT NOT NULL,
    "pid" INTEGER NOT NULL,
    "flows" TEXT NOT NULL,
    "active" INTEGER NOT NULL,
    "capacity" INTEGER NOT NULL,
    "draining" BOOLEAN NOT NULL DEFAULT false,
    "job" TEXT,
    "startedAt" REAL NOT NULL,
    "seenAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "WorkspaceHold" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "owner" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "RunHold" (
    "runNo" INTEGER NOT NULL,
    "byNo" INTEGER NOT NULL,
    "round" INTEGER NOT NULL,
    "at" REAL NOT NULL,

    PRIMARY KEY ("runNo", "byNo")
);

-- CreateTable
CREATE TABLE "Retry" (
    "runNo" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "runId" TEXT NOT NULL,
    "sourceNo" INTEGER NOT NULL,
    "sourceId" TEXT NOT NULL,
    "round" INTEGER NOT NULL,
    "seq" INTEGER NOT NULL,
    "origin" TEXT NOT NULL,
    "earlier" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "at" REAL NOT NULL
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_WorkspaceSpell" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "position" INTEGER NOT NULL,
    "directory" TEXT NOT NULL,
    "home" TEXT NOT NULL DEFAULT '',
    "runNo" INTEGER NOT NULL,
    "round" INTEGER NOT NULL,
    "step" TEXT NOT NULL,
    "attempt" INTEGER NOT NULL,
    "confines" TEXT NOT NULL,
    "company" TEXT NOT NULL,
    "before" TEXT NOT NULL,
    "after" TEXT,
    "changed" TEXT,
    "lost" BOOLEAN NOT NULL DEFAULT false
);
INSERT INTO "new_WorkspaceSpell" ("after", "attempt", "before", "changed", "company", "confines", "directory", "id", "lost", "position", "round", "runNo", "step") SELECT "after", "attempt", "before", "changed", "company", "confines", "directory", "id", "lost", "position", "round", "runNo", "step" FROM "WorkspaceSpell";
DROP TABLE "WorkspaceSpell";
ALTER TABLE "new_WorkspaceSpell" RENAME TO "WorkspaceSpell";
CREATE INDEX "WorkspaceSpell_directory_position_idx" ON "WorkspaceSpell"("directory", "position");
CREATE INDEX "WorkspaceSpell_runNo_idx" ON "WorkspaceSpell"("runNo");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "Allowance_restoredAt_idx" ON "Allowance"("restoredAt");

-- CreateIndex
CREATE UNIQUE INDEX "Retry_sourceNo_key" ON "Retry"("sourceNo");

-- CreateIndex
CREATE INDEX "Delivery_runNo_idx" ON "Delivery"("runNo");
