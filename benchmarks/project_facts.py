"""A software project's facts, and messages that name their subjects. Model-written, for the auto-recall benchmark."""

_ROWS = """\
release branch | stable, cut every second Tuesday | Can you cherry-pick this fix onto the release branch?
package manager | pnpm; never commit an npm lockfile | add lodash with whatever package manager we use
test command | pytest -n auto from the repository root | What's the test command again? I want to check my change.
CI provider | Buildkite, since June | our CI provider is showing a red build, have a look
database | PostgreSQL 16 with one read replica | The database feels slow on the orders page, any ideas?
code review | two approvals, one from the owning team | Is this pull request ready for code review?
commit messages | imperative subject under 60 characters | write a commit message for what is staged
editor | helix, with the default key bindings | how do I get format on save working in my editor
staging environment | rebuilt from main each night | Deploy this to the staging environment when you are done.
weekly report | a table, sent on Friday afternoon | Draft my weekly report from these commits please
error tracking | Sentry, in the EU region | set up error tracking for the new worker too
Python version | 3.12 in production, 3.11 the oldest supported | Does this syntax work with our Python version?
logging format | JSON lines with a request id | make the new service follow the logging format
feature flags | Unleash; remove a flag within a month of full rollout | Put the new checkout behind a feature flag.
on-call rotation | changes on Monday at ten | Who is next in the on-call rotation?
API style | REST with cursor pagination | design an endpoint for invoices in our API style
documentation site | MkDocs, from the docs folder | The documentation site has a broken link on the install page
time zone for schedules | all cron jobs are written in UTC | which time zone do our schedules use?
design system | Radix components with our own tokens | Build the settings dialog with the design system
backup policy | daily snapshots kept for thirty days | Does the backup policy cover the uploads bucket?
licence | Apache 2.0; no GPL dependencies | Check that this library fits our licence before adding it
standup | 9:30 on weekdays, fifteen minutes | summarise yesterday's work for the standup
migration tool | Alembic; one for each pull request | I added a column, what does the migration tool need from me?
linter | ruff, with a line length of 120 | the linter complains about imports in app.py
payment provider | Stripe, with Adyen in Brazil | How do refunds work with our payment provider?
search engine | Meilisearch, reindexed on deploy | typos return nothing in the search engine, why
image format | AVIF with a WebP fallback | Convert these banners to the right image format
support hours | Monday to Friday, nine to six | add our support hours to the contact page
mobile app | React Native, released monthly | Will this change break the mobile app?
cache layer | Redis, with a five minute default lifetime | Stale prices again. Is it the cache layer?
发布分支 | stable，每两周切一次 | 把这个修复合到发布分支上
灰度发布 | 安排在周四晚上，先放百分之五 | 这周的灰度发布还按原计划吗
周报格式 | 用表格写，周五下午发 | 按周报格式帮我整理一下这周的提交
包管理器 | 前端统一用 pnpm | 用我们的包管理器装一下 dayjs
代码评审 | 至少两个人通过才能合并 | 这个改动需要走代码评审吗？
数据库迁移 | 用 Alembic，必须能回滚 | 加了个字段，帮我写一下数据库迁移
日志级别 | 线上默认 INFO | 排查问题时日志级别要怎么调
接口文档 | 用 OpenAPI 自动生成 | 新加的接口记得更新接口文档
测试覆盖率 | 新代码不低于百分之八十 | 看看这个模块的测试覆盖率够不够
值班安排 | 每周一上午十点交接 | 下周的值班安排出来了吗
部署方式 | Kubernetes 滚动更新 | 新服务沿用原来的部署方式就行
监控告警 | Prometheus 告警发到值班群 | 给这个队列也加上监控告警
命名规范 | 变量用下划线，类名用驼峰 | 这几个函数名符合命名规范吗
需求评审 | 每周三下午，产品经理主持 | 帮我准备一下需求评审要讲的内容
消息队列 | Kafka，消息保留七天 | 订单事件要不要走消息队列
前端框架 | Vue 3 加 TypeScript | 用我们的前端框架写一个登录页
对象存储 | MinIO，图片和附件分桶 | 上传的文件是放在对象存储里的吧
提交信息 | 用中文，动词开头 | 帮我写一条提交信息
版本号规则 | 语义化版本，破坏性改动升主版本 | 这次按版本号规则应该发几点几
会议纪要 | 当天发到团队文档，写明负责人 | 把刚才的讨论整理成会议纪要
客户名称 | 对外材料里一律用代号 | 案例里能写客户名称吗
缓存策略 | 先更新数据库再删缓存 | 商品详情页的缓存策略是怎样的
权限模型 | 基于角色，最小权限 | 新增的管理员角色怎么接进权限模型
压测工具 | k6，上线前跑一轮 | 用压测工具跑一下下单接口
回滚流程 | 先关开关，再回退镜像 | 线上出问题了，回滚流程是什么
工作时间 | 十点到七点，周三不开会 | 约会议的时候避开非工作时间
文档模板 | docx 用两栏排版 | 照文档模板出一份方案
依赖升级 | 每月第一周统一做 | 这个安全补丁要等到依赖升级再打吗
错误码 | 五位数字，前两位是模块 | 给库存不足加一个错误码
测试数据 | 不许用真实手机号 | 帮我造一批测试数据"""
_TABLE = [row.split(" | ") for row in _ROWS.splitlines()]
FACTS = {subject: value for subject, value, _ in _TABLE}
MESSAGES = [(subject, message) for subject, _, message in _TABLE]
