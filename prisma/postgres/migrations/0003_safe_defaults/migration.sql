-- AlterTable
ALTER TABLE "QueueItem" ADD COLUMN     "runNo" BIGINT;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "hasThrowawayId" BOOLEAN,
ADD COLUMN     "owedRollbacks" BIGINT,
ADD COLUMN     "undoAfter" BIGINT,
ADD COLUMN     "undoEndsAs" TEXT COLLATE "C";

-- AlterTable
ALTER TABLE "Entry" ADD COLUMN     "call" TEXT COLLATE "C",
ADD COLUMN     "itemNo" BIGINT,
ADD COLUMN     "loopNo" BIGINT;

-- AlterTable
ALTER TABLE "Wait" ADD COLUMN     "itemNo" BIGINT,
ADD COLUMN     "loopNo" BIGINT;

-- CreateTable
CREATE TABLE "WorkerProgress" (
    "id" TEXT COLLATE "C" NOT NULL,
    "count" BIGINT NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "WorkerProgress_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DatabaseFile" (
    "place" TEXT COLLATE "C" NOT NULL,
    "count" BIGINT NOT NULL,

    CONSTRAINT "DatabaseFile_pkey" PRIMARY KEY ("place")
);

-- CreateTable
CREATE TABLE "PrunedRun" (
    "id" TEXT COLLATE "C" NOT NULL,
    "status" TEXT COLLATE "C" NOT NULL,
    "finishedAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "PrunedRun_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "QueueItem_runNo_idx" ON "QueueItem"("runNo") WHERE (state = 'held');

-- CreateIndex
CREATE INDEX "Run_owed_idx" ON "Run"("no") WHERE ("owedRollbacks" > 0);

-- CreateIndex
CREATE INDEX "Entry_item_idx" ON "Entry"("runNo", "round", "loopNo", "itemNo", "seq") WHERE ("loopNo" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Entry_trouble_idx" ON "Entry"("runNo", "round", "seq") WHERE (kind IN ('unknown', 'cleanup_lost'));

-- CreateIndex
CREATE INDEX "Entry_call_idx" ON "Entry"("call") WHERE (call IS NOT NULL);

-- CreateIndex
CREATE INDEX "Entry_runNo_call_idx" ON "Entry"("runNo", "call") WHERE (call IS NOT NULL);

-- CreateIndex
CREATE INDEX "Wait_item_idx" ON "Wait"("runNo", "round", "loopNo", "itemNo");

-- CreateIndex
CREATE INDEX "Wait_item_openedAt_idx" ON "Wait"("runNo", "openedAt", "id") WHERE ("loopNo" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Wait_item_settledAt_idx" ON "Wait"("runNo", "settledAt", "id") WHERE ("loopNo" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Wait_answers_of_run_idx" ON "Wait"("runNo", "settledAt") WHERE (state = 'done' AND reason = 'approval');
