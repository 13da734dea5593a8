-- AlterTable
ALTER TABLE "Entry" ADD COLUMN     "call" TEXT COLLATE "C";

-- CreateIndex
CREATE INDEX "Entry_call_idx" ON "Entry"("call") WHERE (call IS NOT NULL);
