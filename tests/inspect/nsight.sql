-- Two processes, each with one device and the same correlation ids. It also makes the fuzzer's seed:
--   sqlite3 seeds/nsight.sqlite < nsight.sql
PRAGMA page_size = 512;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'cudaMemcpyAsync_v3020'), (2, 'cudaStreamSynchronize_v3020'), (3, 'gemm'), (4, 'fetch');
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
  (1000, 2000, 11 << 24 | 11, 7, 1), (3000, 504000, 11 << 24 | 11, 8, 2), (50000, 900000, 12 << 24 | 12, 7, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, globalPid, shortName);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
  (0, 500000, 0, 7, 11 << 24, 3), (602000, 1000000, 0, 7, 11 << 24, 3), (910000, 1000000, 1, 7, 12 << 24, 3);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES
  (500000, 502000, 0, 7, 7, 11 << 24, 8, 2, 1), (60000, 890000, 1, 7, 7, 12 << 24, 8000000, 2, 0),
  (0, 40000, 1, 7, 6, 12 << 24, 4096, 1, 2);
CREATE TABLE NVTX_EVENTS (start, end, text, globalTid, textId);
INSERT INTO NVTX_EVENTS VALUES
  (500, 505000, 'aten::item, op_id = 31', 11 << 24 | 11, NULL), (45000, 905000, NULL, 12 << 24 | 12, 4),
  (600, NULL, 'a mark', 11 << 24 | 11, NULL);
