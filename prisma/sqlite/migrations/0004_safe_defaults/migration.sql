-- AlterTable
ALTER TABLE "Run" ADD COLUMN "hasThrowawayId" BOOLEAN;

-- AlterTable
ALTER TABLE "Entry" ADD COLUMN "call" TEXT;

-- CreateTable
CREATE TABLE "WorkerProgress" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL,
    "at" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "PrunedRun" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "status" TEXT NOT NULL,
    "finishedAt" REAL NOT NULL
);

-- CreateIndex
CREATE INDEX "Entry_call_idx" ON "Entry"("call") WHERE call IS NOT NULL;
