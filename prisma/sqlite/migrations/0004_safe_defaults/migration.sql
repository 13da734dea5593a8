-- AlterTable
ALTER TABLE "QueueItem" ADD COLUMN "runNo" INTEGER;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN "hasThrowawayId" BOOLEAN;
ALTER TABLE "Run" ADD COLUMN "owedRollbacks" INTEGER;
ALTER TABLE "Run" ADD COLUMN "undoAfter" INTEGER;
ALTER TABLE "Run" ADD COLUMN "undoEndsAs" TEXT;

-- AlterTable
ALTER TABLE "Entry" ADD COLUMN "call" TEXT;
ALTER TABLE "Entry" ADD COLUMN "itemNo" INTEGER;
ALTER TABLE "Entry" ADD COLUMN "loopNo" INTEGER;

-- AlterTable
ALTER TABLE "Wait" ADD COLUMN "itemNo" INTEGER;
ALTER TABLE "Wait" ADD COLUMN "loopNo" INTEGER;

-- CreateTable
CREATE TABLE "WorkerProgress" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL,
    "at" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "DatabaseFile" (
    "place" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "PrunedRun" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "status" TEXT NOT NULL,
    "finishedAt" REAL NOT NULL
);

-- CreateIndex
CREATE INDEX "QueueItem_runNo_idx" ON "QueueItem"("runNo") WHERE state = 'held';

-- CreateIndex
CREATE INDEX "Run_owed_idx" ON "Run"("no") WHERE owedRollbacks > 0;

-- CreateIndex
CREATE INDEX "Entry_item_idx" ON "Entry"("runNo", "round", "loopNo", "itemNo", "seq") WHERE loopNo IS NOT NULL;

-- CreateIndex
CREATE INDEX "Entry_trouble_idx" ON "Entry"("runNo", "round", "seq") WHERE kind IN ('unknown', 'cleanup_lost');

-- CreateIndex
CREATE INDEX "Entry_call_idx" ON "Entry"("call") WHERE call IS NOT NULL;

-- CreateIndex
CREATE INDEX "Entry_runNo_call_idx" ON "Entry"("runNo", "call") WHERE call IS NOT NULL;

-- CreateIndex
CREATE INDEX "Wait_item_idx" ON "Wait"("runNo", "round", "loopNo", "itemNo");

-- CreateIndex
CREATE INDEX "Wait_item_openedAt_idx" ON "Wait"("runNo", "openedAt", "id") WHERE loopNo IS NOT NULL;

-- CreateIndex
CREATE INDEX "Wait_item_settledAt_idx" ON "Wait"("runNo", "settledAt", "id") WHERE loopNo IS NOT NULL;

-- CreateIndex
CREATE INDEX "Wait_answers_of_run_idx" ON "Wait"("runNo", "settledAt") WHERE state = 'done' AND reason = 'approval';
