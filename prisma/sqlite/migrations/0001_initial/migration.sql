-- CreateTable
CREATE TABLE "Group" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "key" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "ApiToken" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "owner" TEXT,
    "createdAt" REAL NOT NULL,
    "revokedAt" REAL
);

-- CreateTable
CREATE TABLE "Invitation" (
    "userId" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "issuer" TEXT,
    "expiresAt" REAL NOT NULL,
    CONSTRAINT "Invitation_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Assignment" (
    "runNo" INTEGER NOT NULL,
    "round" INTEGER NOT NULL,
    "question" TEXT NOT NULL,
    "assignees" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT,
    "at" REAL NOT NULL,

    PRIMARY KEY ("runNo", "round", "question")
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL DEFAULT 'viewer',
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" DATETIME,
    "refreshTokenExpiresAt" DATETIME,
    "scope" TEXT,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "RunText" (
    "runNo" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "text" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "RunBlock" (
    "block" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "firstCreatedAt" REAL NOT NULL,
    "lastCreatedAt" REAL NOT NULL,
    "lastFinishedAt" REAL NOT NULL
);

-- CreateTable
CREATE TABLE "Untallied" (
    "runNo" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT
);

-- CreateTable
CREATE TABLE "Tally" (
    "step" REAL NOT NULL,
    "flow" TEXT NOT NULL,
    "at" REAL NOT NULL,
    "started" INTEGER NOT NULL,
    "completed" INTEGER NOT NULL,
    "failed" INTEGER NOT NULL,
    "cancelled" INTEGER NOT NULL,
    "durations" TEXT NOT NULL,

    PRIMARY KEY ("step", "flow", "at")
);

-- CreateTable
CREATE TABLE "FailureTally" (
    "step" REAL NOT NULL,
    "at" REAL NOT NULL,
    "flow" TEXT NOT NULL,
    "fault" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "lastAt" REAL NOT NULL,

    PRIMARY KEY ("step", "at", "flow", "fault")
);

-- CreateTable
CREATE TABLE "SavedView" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "owner" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "query" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Bulk" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "action" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "total" INTEGER NOT NULL DEFAULT 0,
    "done" INTEGER NOT NULL DEFAULT 0,
    "refused" INTEGER NOT NULL DEFAULT 0,
    "createdAt" REAL NOT NULL,
    "finishedAt" REAL
);

-- CreateTable
CREATE TABLE "BulkItem" (
    "bulkId" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "runId" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "code" TEXT,
    "message" TEXT,

    PRIMARY KEY ("bulkId", "position")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "key" TEXT NOT NULL,
    "messageId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "recipient" TEXT,
    "runNo" INTEGER NOT NULL,
    "waitId" INTEGER,
    "detail" TEXT,
    "at" REAL NOT NULL,
    "state" TEXT NOT NULL,
    "dueAt" REAL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "failingSince" REAL,
    "triedAt" REAL,
    "problem" TEXT,
    "settledAt" REAL
);

-- CreateTable
CREATE TABLE "QueueItem" (
    "no" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "queue" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "element" TEXT,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "visibleAt" REAL NOT NULL,
    "updatedAt" REAL NOT NULL,
    "owner" TEXT,
    "claim" TEXT
);

-- CreateTable
CREATE TABLE "CacheEntry" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "result" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "createdAt" REAL NOT NULL,
    "expiresAt" REAL
);

-- CreateTable
CREATE TABLE "CacheFile" (
    "key" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "content" BLOB NOT NULL,

    PRIMARY KEY ("key", "digest")
);

-- CreateTable
CREATE TABLE "WorkspaceSpell" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "position" INTEGER NOT NULL,
    "directory" TEXT NOT NULL,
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

-- CreateTable
CREATE TABLE "Run" (
    "no" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "flow" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "key" TEXT,
    "round" INTEGER NOT NULL DEFAULT 0,
    "waitReason" TEXT,
    "wakeAt" REAL,
    "fault" TEXT,
    "unknownOutcomes" INTEGER NOT NULL DEFAULT 0,
    "parentNo" INTEGER,
    "parentRound" INTEGER,
    "attached" BOOLEAN NOT NULL DEFAULT false,
    "startedBy" TEXT,
    "createdAt" REAL NOT NULL,
    "startedAt" REAL,
    "updatedAt" REAL NOT NULL,
    "finishedAt" REAL,
    "cancelRequestedAt" REAL,
    "owner" TEXT,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "wakes" INTEGER NOT NULL DEFAULT 0,
    "code" TEXT NOT NULL,
    "crashes" INTEGER NOT NULL DEFAULT 0,
    "progress" INTEGER NOT NULL DEFAULT 0
);

-- CreateTable
CREATE TABLE "Entry" (
    "runNo" INTEGER NOT NULL,
    "round" INTEGER NOT NULL,
    "seq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "at" REAL NOT NULL,
    "data" TEXT NOT NULL,
    "input" TEXT,
    "exit" TEXT,

    PRIMARY KEY ("runNo", "round", "seq")
);

-- CreateTable
CREATE TABLE "Plan" (
    "digest" TEXT NOT NULL PRIMARY KEY,
    "graph" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Wait" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "runNo" INTEGER NOT NULL,
    "round" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "reason" TEXT,
    "wakeAt" REAL,
    "dueAt" REAL,
    "childNo" INTEGER,
    "detail" TEXT,
    "exit" TEXT,
    "openedAt" REAL,
    "settledAt" REAL,
    "settledRank" INTEGER,
    "settledBy" TEXT
);

-- CreateTable
CREATE TABLE "EarlyCompletion" (
    "runId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "exit" TEXT NOT NULL,
    "at" REAL NOT NULL,

    PRIMARY KEY ("runId", "name")
);

-- CreateTable
CREATE TABLE "Quarantine" (
    "runNo" INTEGER NOT NULL,
    "cause" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "at" REAL NOT NULL,
    "actor" TEXT,

    PRIMARY KEY ("runNo", "cause")
);

-- CreateTable
CREATE TABLE "Audit" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "at" REAL NOT NULL,
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "runId" TEXT,
    "reason" TEXT,
    "detail" TEXT
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "_GroupToUser" (
    "A" TEXT NOT NULL,
    "B" TEXT NOT NULL,
    CONSTRAINT "_GroupToUser_A_fkey" FOREIGN KEY ("A") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "_GroupToUser_B_fkey" FOREIGN KEY ("B") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "_ApiTokenToGroup" (
    "A" TEXT NOT NULL,
    "B" TEXT NOT NULL,
    CONSTRAINT "_ApiTokenToGroup_A_fkey" FOREIGN KEY ("A") REFERENCES "ApiToken" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "_ApiTokenToGroup_B_fkey" FOREIGN KEY ("B") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Group_key_key" ON "Group"("key");

-- CreateIndex
CREATE UNIQUE INDEX "ApiToken_name_key" ON "ApiToken"("name");

-- CreateIndex
CREATE UNIQUE INDEX "ApiToken_hash_key" ON "ApiToken"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "Invitation_hash_key" ON "Invitation"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");

-- CreateIndex
CREATE UNIQUE INDEX "Session_token_key" ON "Session"("token");

-- CreateIndex
CREATE INDEX "Session_userId_idx" ON "Session"("userId");

-- CreateIndex
CREATE INDEX "Account_userId_idx" ON "Account"("userId");

-- CreateIndex
CREATE UNIQUE INDEX "Account_providerId_accountId_key" ON "Account"("providerId", "accountId");

-- CreateIndex
CREATE INDEX "Verification_identifier_idx" ON "Verification"("identifier");

-- CreateIndex
CREATE UNIQUE INDEX "SavedView_owner_name_key" ON "SavedView"("owner", "name");

-- CreateIndex
CREATE UNIQUE INDEX "Delivery_key_key" ON "Delivery"("key");

-- CreateIndex
CREATE INDEX "Delivery_channel_dueAt_idx" ON "Delivery"("channel", "dueAt");

-- CreateIndex
CREATE INDEX "Delivery_state_id_idx" ON "Delivery"("state", "id");

-- CreateIndex
CREATE INDEX "Delivery_settledAt_idx" ON "Delivery"("settledAt");

-- CreateIndex
CREATE UNIQUE INDEX "QueueItem_claim_key" ON "QueueItem"("claim");

-- CreateIndex
CREATE INDEX "QueueItem_queue_state_visibleAt_no_idx" ON "QueueItem"("queue", "state", "visibleAt", "no");

-- CreateIndex
CREATE INDEX "QueueItem_state_updatedAt_idx" ON "QueueItem"("state", "updatedAt");

-- CreateIndex
CREATE UNIQUE INDEX "QueueItem_queue_id_key" ON "QueueItem"("queue", "id");

-- CreateIndex
CREATE INDEX "CacheEntry_expiresAt_idx" ON "CacheEntry"("expiresAt");

-- CreateIndex
CREATE INDEX "WorkspaceSpell_directory_position_idx" ON "WorkspaceSpell"("directory", "position");

-- CreateIndex
CREATE INDEX "WorkspaceSpell_runNo_idx" ON "WorkspaceSpell"("runNo");

-- CreateIndex
CREATE UNIQUE INDEX "Run_id_key" ON "Run"("id");

-- CreateIndex
CREATE INDEX "Run_status_no_idx" ON "Run"("status", "no");

-- CreateIndex
CREATE INDEX "Run_flow_no_idx" ON "Run"("flow", "no");

-- CreateIndex
CREATE INDEX "Run_parentNo_idx" ON "Run"("parentNo");

-- CreateIndex
CREATE INDEX "Run_status_updatedAt_idx" ON "Run"("status", "updatedAt");

-- CreateIndex
CREATE INDEX "Run_flow_status_no_idx" ON "Run"("flow", "status", "no") WHERE status IN ('suspended', 'quarantined', 'failed', 'cancelled');

-- CreateIndex
CREATE INDEX "Run_fault_no_idx" ON "Run"("fault", "no") WHERE fault IS NOT NULL;

-- CreateIndex
CREATE INDEX "Run_unknown_idx" ON "Run"("no") WHERE unknownOutcomes > 0;

-- CreateIndex
CREATE INDEX "Wait_dueAt_idx" ON "Wait"("dueAt");

-- CreateIndex
CREATE INDEX "Wait_childNo_idx" ON "Wait"("childNo");

-- CreateIndex
CREATE INDEX "Wait_state_reason_id_idx" ON "Wait"("state", "reason", "id");

-- CreateIndex
CREATE INDEX "Wait_open_idx" ON "Wait"("reason", "runNo", "openedAt", "wakeAt", "state") WHERE state = 'open';

-- CreateIndex
CREATE INDEX "Wait_answered_idx" ON "Wait"("state", "reason", "settledAt") WHERE state = 'done' AND reason = 'approval';

-- CreateIndex
CREATE UNIQUE INDEX "Wait_runNo_round_name_key" ON "Wait"("runNo", "round", "name");

-- CreateIndex
CREATE INDEX "Quarantine_cause_runNo_idx" ON "Quarantine"("cause", "runNo");

-- CreateIndex
CREATE INDEX "Audit_runId_id_idx" ON "Audit"("runId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "_GroupToUser_AB_unique" ON "_GroupToUser"("A", "B");

-- CreateIndex
CREATE INDEX "_GroupToUser_B_index" ON "_GroupToUser"("B");

-- CreateIndex
CREATE UNIQUE INDEX "_ApiTokenToGroup_AB_unique" ON "_ApiTokenToGroup"("A", "B");

-- CreateIndex
CREATE INDEX "_ApiTokenToGroup_B_index" ON "_ApiTokenToGroup"("B");

-- Which runs' RunText holds each three characters. It keeps no text and no positions, so a match is only a candidate.
CREATE VIRTUAL TABLE "RunSearch" USING fts5("text", content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1');
INSERT INTO "RunSearch" ("RunSearch", "rank") VALUES ('pgsz', 1000);
CREATE VIRTUAL TABLE "RunSearchTerm" USING fts5vocab("RunSearch", instance);
