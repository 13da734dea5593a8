-- CreateTable
CREATE TABLE "Group" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Group_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ApiToken" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,
    "role" TEXT COLLATE "C" NOT NULL,
    "owner" TEXT COLLATE "C",
    "createdAt" DOUBLE PRECISION NOT NULL,
    "revokedAt" DOUBLE PRECISION,

    CONSTRAINT "ApiToken_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Invitation" (
    "userId" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,
    "issuer" TEXT COLLATE "C",
    "expiresAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Invitation_pkey" PRIMARY KEY ("userId")
);

-- CreateTable
CREATE TABLE "Assignment" (
    "runNo" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    "question" TEXT COLLATE "C" NOT NULL,
    "assignees" TEXT COLLATE "C" NOT NULL,
    "actor" TEXT COLLATE "C" NOT NULL,
    "reason" TEXT COLLATE "C",
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Assignment_pkey" PRIMARY KEY ("runNo","round","question")
);

-- CreateTable
CREATE TABLE "Allowance" (
    "key" TEXT COLLATE "C" NOT NULL,
    "restoredAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Allowance_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "email" TEXT COLLATE "C" NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT COLLATE "C",
    "role" TEXT COLLATE "C" NOT NULL DEFAULT 'viewer',
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT COLLATE "C" NOT NULL,
    "token" TEXT COLLATE "C" NOT NULL,
    "userId" TEXT COLLATE "C" NOT NULL,
    "ipAddress" TEXT COLLATE "C",
    "userAgent" TEXT COLLATE "C",
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT COLLATE "C" NOT NULL,
    "accountId" TEXT COLLATE "C" NOT NULL,
    "providerId" TEXT COLLATE "C" NOT NULL,
    "userId" TEXT COLLATE "C" NOT NULL,
    "password" TEXT COLLATE "C",
    "accessToken" TEXT COLLATE "C",
    "refreshToken" TEXT COLLATE "C",
    "idToken" TEXT COLLATE "C",
    "accessTokenExpiresAt" TIMESTAMP(3),
    "refreshTokenExpiresAt" TIMESTAMP(3),
    "scope" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Account_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT COLLATE "C" NOT NULL,
    "identifier" TEXT COLLATE "C" NOT NULL,
    "value" TEXT COLLATE "C" NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Verification_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "RunText" (
    "runNo" BIGINT NOT NULL,
    "text" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "RunText_pkey" PRIMARY KEY ("runNo")
);

-- CreateTable
CREATE TABLE "RunBlock" (
    "block" BIGINT NOT NULL,
    "firstCreatedAt" DOUBLE PRECISION NOT NULL,
    "lastCreatedAt" DOUBLE PRECISION NOT NULL,
    "lastFinishedAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "RunBlock_pkey" PRIMARY KEY ("block")
);

-- CreateTable
CREATE TABLE "Untallied" (
    "runNo" BIGINT NOT NULL,

    CONSTRAINT "Untallied_pkey" PRIMARY KEY ("runNo")
);

-- CreateTable
CREATE TABLE "Tally" (
    "step" DOUBLE PRECISION NOT NULL,
    "flow" TEXT COLLATE "C" NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "started" BIGINT NOT NULL,
    "completed" BIGINT NOT NULL,
    "failed" BIGINT NOT NULL,
    "cancelled" BIGINT NOT NULL,
    "durations" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Tally_pkey" PRIMARY KEY ("step","flow","at")
);

-- CreateTable
CREATE TABLE "FailureTally" (
    "step" DOUBLE PRECISION NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "flow" TEXT COLLATE "C" NOT NULL,
    "fault" TEXT COLLATE "C" NOT NULL,
    "count" BIGINT NOT NULL,
    "lastAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "FailureTally_pkey" PRIMARY KEY ("step","at","flow","fault")
);

-- CreateTable
CREATE TABLE "SavedView" (
    "id" BIGSERIAL NOT NULL,
    "owner" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "query" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "SavedView_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Bulk" (
    "id" BIGSERIAL NOT NULL,
    "action" TEXT COLLATE "C" NOT NULL,
    "actor" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "total" BIGINT NOT NULL DEFAULT 0,
    "done" BIGINT NOT NULL DEFAULT 0,
    "refused" BIGINT NOT NULL DEFAULT 0,
    "createdAt" DOUBLE PRECISION NOT NULL,
    "finishedAt" DOUBLE PRECISION,
    "owner" TEXT COLLATE "C",
    "stoppedAt" DOUBLE PRECISION,

    CONSTRAINT "Bulk_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BulkItem" (
    "bulkId" BIGINT NOT NULL,
    "position" BIGINT NOT NULL,
    "runId" TEXT COLLATE "C" NOT NULL,
    "outcome" TEXT COLLATE "C" NOT NULL,
    "code" TEXT COLLATE "C",
    "message" TEXT COLLATE "C",

    CONSTRAINT "BulkItem_pkey" PRIMARY KEY ("bulkId","position")
);

-- CreateTable
CREATE TABLE "Worker" (
    "id" TEXT COLLATE "C" NOT NULL,
    "host" TEXT COLLATE "C" NOT NULL,
    "pid" BIGINT NOT NULL,
    "flows" TEXT COLLATE "C" NOT NULL,
    "active" BIGINT NOT NULL,
    "capacity" BIGINT NOT NULL,
    "draining" BOOLEAN NOT NULL DEFAULT false,
    "job" TEXT COLLATE "C",
    "startedAt" DOUBLE PRECISION NOT NULL,
    "seenAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Worker_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "WorkspaceHold" (
    "id" TEXT COLLATE "C" NOT NULL,
    "owner" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "WorkspaceHold_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" BIGSERIAL NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,
    "messageId" TEXT COLLATE "C" NOT NULL,
    "kind" TEXT COLLATE "C" NOT NULL,
    "channel" TEXT COLLATE "C" NOT NULL,
    "recipient" TEXT COLLATE "C",
    "runNo" BIGINT NOT NULL,
    "waitId" BIGINT,
    "detail" TEXT COLLATE "C",
    "at" DOUBLE PRECISION NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "dueAt" DOUBLE PRECISION,
    "heldUntil" DOUBLE PRECISION,
    "attempts" BIGINT NOT NULL DEFAULT 0,
    "failingSince" DOUBLE PRECISION,
    "triedAt" DOUBLE PRECISION,
    "problem" TEXT COLLATE "C",
    "settledAt" DOUBLE PRECISION,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "QueueItem" (
    "no" BIGSERIAL NOT NULL,
    "queue" TEXT COLLATE "C" NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "element" TEXT COLLATE "C",
    "attempts" BIGINT NOT NULL DEFAULT 0,
    "visibleAt" DOUBLE PRECISION NOT NULL,
    "updatedAt" DOUBLE PRECISION NOT NULL,
    "owner" TEXT COLLATE "C",
    "claim" TEXT COLLATE "C",

    CONSTRAINT "QueueItem_pkey" PRIMARY KEY ("no")
);

-- CreateTable
CREATE TABLE "CacheEntry" (
    "key" TEXT COLLATE "C" NOT NULL,
    "result" TEXT COLLATE "C" NOT NULL,
    "digest" TEXT COLLATE "C" NOT NULL,
    "createdAt" DOUBLE PRECISION NOT NULL,
    "expiresAt" DOUBLE PRECISION,

    CONSTRAINT "CacheEntry_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "CacheFile" (
    "key" TEXT COLLATE "C" NOT NULL,
    "digest" TEXT COLLATE "C" NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "CacheFile_pkey" PRIMARY KEY ("key","digest")
);

-- CreateTable
CREATE TABLE "WorkspaceSpell" (
    "id" TEXT COLLATE "C" NOT NULL,
    "position" BIGINT NOT NULL,
    "directory" TEXT COLLATE "C" NOT NULL,
    "home" TEXT COLLATE "C" NOT NULL DEFAULT '',
    "runNo" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    "step" TEXT COLLATE "C" NOT NULL,
    "attempt" BIGINT NOT NULL,
    "confines" TEXT COLLATE "C" NOT NULL,
    "company" TEXT COLLATE "C" NOT NULL,
    "before" TEXT COLLATE "C" NOT NULL,
    "after" TEXT COLLATE "C",
    "changed" TEXT COLLATE "C",
    "lost" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "WorkspaceSpell_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "RunHold" (
    "runNo" BIGINT NOT NULL,
    "byNo" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "RunHold_pkey" PRIMARY KEY ("runNo","byNo")
);

-- CreateTable
CREATE TABLE "Run" (
    "no" BIGSERIAL NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "flow" TEXT COLLATE "C" NOT NULL,
    "status" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C",
    "round" BIGINT NOT NULL DEFAULT 0,
    "waitReason" TEXT COLLATE "C",
    "wakeAt" DOUBLE PRECISION,
    "fault" TEXT COLLATE "C",
    "unknownOutcomes" BIGINT NOT NULL DEFAULT 0,
    "parentNo" BIGINT,
    "parentRound" BIGINT,
    "attached" BOOLEAN NOT NULL DEFAULT false,
    "startedBy" TEXT COLLATE "C",
    "createdAt" DOUBLE PRECISION NOT NULL,
    "startedAt" DOUBLE PRECISION,
    "updatedAt" DOUBLE PRECISION NOT NULL,
    "finishedAt" DOUBLE PRECISION,
    "cancelRequestedAt" DOUBLE PRECISION,
    "owner" TEXT COLLATE "C",
    "epoch" BIGINT NOT NULL DEFAULT 0,
    "wakes" BIGINT NOT NULL DEFAULT 0,
    "code" TEXT COLLATE "C" NOT NULL,
    "crashes" BIGINT NOT NULL DEFAULT 0,
    "progress" BIGINT NOT NULL DEFAULT 0,
    "heldBy" TEXT COLLATE "C",
    "files" TEXT COLLATE "C",

    CONSTRAINT "Run_pkey" PRIMARY KEY ("no")
);

-- CreateTable
CREATE TABLE "Entry" (
    "runNo" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,
    "kind" TEXT COLLATE "C" NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "data" TEXT COLLATE "C" NOT NULL,
    "input" TEXT COLLATE "C",
    "exit" TEXT COLLATE "C",

    CONSTRAINT "Entry_pkey" PRIMARY KEY ("runNo","round","seq")
);

-- CreateTable
CREATE TABLE "Plan" (
    "digest" TEXT COLLATE "C" NOT NULL,
    "graph" TEXT COLLATE "C" NOT NULL,
    "storedAt" DOUBLE PRECISION,

    CONSTRAINT "Plan_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Wait" (
    "id" BIGSERIAL NOT NULL,
    "runNo" BIGINT NOT NULL,
    "round" BIGINT NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "reason" TEXT COLLATE "C",
    "wakeAt" DOUBLE PRECISION,
    "dueAt" DOUBLE PRECISION,
    "childNo" BIGINT,
    "detail" TEXT COLLATE "C",
    "exit" TEXT COLLATE "C",
    "openedAt" DOUBLE PRECISION,
    "settledAt" DOUBLE PRECISION,
    "settledRank" BIGINT,
    "settledBy" TEXT COLLATE "C",

    CONSTRAINT "Wait_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "EarlyCompletion" (
    "runId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "exit" TEXT COLLATE "C" NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "EarlyCompletion_pkey" PRIMARY KEY ("runId","name")
);

-- CreateTable
CREATE TABLE "Quarantine" (
    "runNo" BIGINT NOT NULL,
    "cause" TEXT COLLATE "C" NOT NULL,
    "detail" TEXT COLLATE "C" NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "actor" TEXT COLLATE "C",

    CONSTRAINT "Quarantine_pkey" PRIMARY KEY ("runNo","cause")
);

-- CreateTable
CREATE TABLE "Audit" (
    "id" BIGSERIAL NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "actor" TEXT COLLATE "C" NOT NULL,
    "action" TEXT COLLATE "C" NOT NULL,
    "runId" TEXT COLLATE "C",
    "reason" TEXT COLLATE "C",
    "detail" TEXT COLLATE "C",

    CONSTRAINT "Audit_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT COLLATE "C" NOT NULL,
    "value" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Setting_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Retry" (
    "runNo" BIGINT NOT NULL,
    "runId" TEXT COLLATE "C" NOT NULL,
    "sourceNo" BIGINT NOT NULL,
    "sourceId" TEXT COLLATE "C" NOT NULL,
    "round" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,
    "origin" TEXT COLLATE "C" NOT NULL,
    "earlier" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "actor" TEXT COLLATE "C" NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Retry_pkey" PRIMARY KEY ("runNo")
);

-- CreateTable
CREATE TABLE "_GroupToUser" (
    "A" TEXT COLLATE "C" NOT NULL,
    "B" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "_GroupToUser_AB_pkey" PRIMARY KEY ("A","B")
);

-- CreateTable
CREATE TABLE "_ApiTokenToGroup" (
    "A" TEXT COLLATE "C" NOT NULL,
    "B" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "_ApiTokenToGroup_AB_pkey" PRIMARY KEY ("A","B")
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
CREATE INDEX "Allowance_restoredAt_idx" ON "Allowance"("restoredAt");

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
CREATE INDEX "Delivery_runNo_idx" ON "Delivery"("runNo");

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
CREATE INDEX "Run_flow_status_no_idx" ON "Run"("flow", "status", "no") WHERE (status IN ('suspended', 'quarantined', 'failed', 'cancelled'));

-- CreateIndex
CREATE INDEX "Run_fault_no_idx" ON "Run"("fault", "no") WHERE (fault IS NOT NULL);

-- CreateIndex
CREATE INDEX "Run_unknown_idx" ON "Run"("no") WHERE ("unknownOutcomes" > 0);

-- CreateIndex
CREATE INDEX "Wait_dueAt_idx" ON "Wait"("dueAt");

-- CreateIndex
CREATE INDEX "Wait_childNo_idx" ON "Wait"("childNo");

-- CreateIndex
CREATE INDEX "Wait_state_reason_id_idx" ON "Wait"("state", "reason", "id");

-- CreateIndex
CREATE INDEX "Wait_open_idx" ON "Wait"("reason", "runNo", "openedAt", "wakeAt", "state") WHERE (state = 'open');

-- CreateIndex
CREATE INDEX "Wait_answered_idx" ON "Wait"("state", "reason", "settledAt") WHERE (state = 'done' AND reason = 'approval');

-- CreateIndex
CREATE UNIQUE INDEX "Wait_runNo_round_name_key" ON "Wait"("runNo", "round", "name");

-- CreateIndex
CREATE INDEX "Quarantine_cause_runNo_idx" ON "Quarantine"("cause", "runNo");

-- CreateIndex
CREATE INDEX "Audit_runId_id_idx" ON "Audit"("runId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Retry_sourceNo_key" ON "Retry"("sourceNo");

-- CreateIndex
CREATE INDEX "_GroupToUser_B_index" ON "_GroupToUser"("B");

-- CreateIndex
CREATE INDEX "_ApiTokenToGroup_B_index" ON "_ApiTokenToGroup"("B");

-- AddForeignKey
ALTER TABLE "Invitation" ADD CONSTRAINT "Invitation_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Account" ADD CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_GroupToUser" ADD CONSTRAINT "_GroupToUser_A_fkey" FOREIGN KEY ("A") REFERENCES "Group"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_GroupToUser" ADD CONSTRAINT "_GroupToUser_B_fkey" FOREIGN KEY ("B") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_ApiTokenToGroup" ADD CONSTRAINT "_ApiTokenToGroup_A_fkey" FOREIGN KEY ("A") REFERENCES "ApiToken"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_ApiTokenToGroup" ADD CONSTRAINT "_ApiTokenToGroup_B_fkey" FOREIGN KEY ("B") REFERENCES "Group"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Which runs' RunText holds each three characters. Every search reads the index's pending list, so that is kept short.
CREATE TABLE "RunSearch" ("runNo" BIGINT PRIMARY KEY, "trigrams" tsvector NOT NULL);
CREATE INDEX "RunSearch_trigrams_idx" ON "RunSearch" USING gin ("trigrams") WITH (gin_pending_list_limit = 256);

-- Stored JSON in a form whose fields can be read, or null if it is damaged. No field of a value can be read if any
-- of its strings has a NUL or half a surrogate pair, so those become U+FFFD.
CREATE FUNCTION readable_json(stored text) RETURNS json LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF strpos(stored, E'\\u') = 0 THEN RETURN stored::json; END IF;
  RETURN regexp_replace(stored, $r$(?<!\\)((?:\\\\)*)\\u(?:0000|d[89a-f]..)$r$, $r$\1\\ufffd$r$, 'g')::json;
EXCEPTION WHEN data_exception OR statement_too_complex THEN
  RETURN NULL;
END $$;
