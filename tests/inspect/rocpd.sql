-- The tables of rocprofv3 that we read, in schema 3. A read of 4 B runs as a kernel, and one of 8 MB as a copy. It also
-- makes the fuzzer's seed:
--   sqlite3 seeds/rocpd.db < rocpd.sql
PRAGMA page_size = 512;
CREATE TABLE rocpd_string_a1 (id INTEGER PRIMARY KEY, string);
INSERT INTO rocpd_string_a1 VALUES
  (1, 'hipLaunchKernel'), (2, 'hipMemcpy'), (3, 'roctxThreadRangeA'), (4, 'MEMORY_COPY_DEVICE_TO_HOST'),
  (5, 'hsa_amd_memory_async_copy');
CREATE VIEW rocpd_kernel_dispatch AS SELECT * FROM rocpd_kernel_dispatch_a1;
CREATE TABLE rocpd_info_process_a1 (id, environment);
INSERT INTO rocpd_info_process_a1 VALUES (50, '{"TOKEN": "SECRET"}');
CREATE TABLE rocpd_info_agent_a1 (id, type, type_index);
INSERT INTO rocpd_info_agent_a1 VALUES (0, 'CPU', 0), (5, 'GPU', 3);
CREATE TABLE rocpd_info_kernel_symbol_a1 (id, display_name);
INSERT INTO rocpd_info_kernel_symbol_a1 VALUES (1, 'gemm'), (2, '__amd_rocclr_copyBuffer');
CREATE TABLE rocpd_event_a1 (id, stack_id, parent_stack_id, extdata);
INSERT INTO rocpd_event_a1 VALUES
  (1, 11, 0, '{}'), (2, 12, 0, '{}'), (3, 13, 0, '{}'), (4, 14, 0, '{}'), (5, 15, 14, '{}'),
  (6, 16, 0, '{"message": "fetch"}'), (7, 11, 11, '{}'), (8, 12, 12, '{}'), (9, 13, 13, '{}'), (10, 15, 15, '{}');
CREATE TABLE rocpd_arg_a1 (event_id, name, value);
INSERT INTO rocpd_arg_a1 VALUES (2, 'sizeBytes', '4'), (2, 'kind', 'DeviceToHost'), (4, 'kind', 'Default');
CREATE TABLE rocpd_region_a1 (pid, tid, start, end, name_id, event_id);
INSERT INTO rocpd_region_a1 VALUES
  (50, 50, 0, 2000, 1, 1), (50, 50, 10000, 505000, 2, 2), (50, 50, 802000, 804000, 1, 3),
  (50, 50, 990000, 1805000, 2, 4), (50, 50, 991000, 992000, 5, 5), (50, 50, 980000, 1810000, 3, 6);
CREATE TABLE rocpd_kernel_dispatch_a1 (pid, tid, agent_id, kernel_id, stream_id, start, end, event_id);
INSERT INTO rocpd_kernel_dispatch_a1 VALUES
  (50, 50, 5, 1, 0, 0, 500000, 7), (50, 50, 5, 2, 0, 500000, 502000, 8), (50, 50, 5, 1, 0, 802000, 1000000, 9);
CREATE TABLE rocpd_memory_copy_a1 (pid, tid, start, end, name_id, dst_agent_id, src_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_a1 VALUES (50, 50, 1000000, 1800000, 4, 0, 5, 8000000, 0, 10);
