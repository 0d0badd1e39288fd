// SPDX-License-Identifier: MIT OR GPL-2.0
/* An InfiniBand adapter with one port and only QP0 and QP1, which is all that the kernel's MAD
 * layer and ib_umad need. Loading the module plugs it in, and unloading pulls it out. */
#include "firmware.h"
#include "subnet.h"

#include <linux/kfifo.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_verbs.h>

/* The MAD layer posts 512 receives and 128 sends on each queue pair. */
enum { MAX_RECEIVES = 1024, MAX_COMPLETIONS = 2048 };
enum { PKEY_TABLE_SIZE = 4, OTHER_PKEY = 0x8002 };

struct adapter {
    struct ib_device base;
};

struct protection_domain {
    struct ib_pd base;
};

struct address_handle {
    struct ib_ah base;
    u16 lid;
};

struct completion_queue {
    struct ib_cq base;
    bool wants_notice;
    DECLARE_KFIFO(completions, struct ib_wc, MAX_COMPLETIONS);
};

struct receive {
    struct ib_cqe *cqe;
    u8 *buffer;
};

struct queue_pair {
    struct ib_qp base;
    struct list_head arrivals; /* the earliest first */
    struct delayed_work delivery;
    DECLARE_KFIFO(receives, struct receive, MAX_RECEIVES);
};

/* A packet on its way to the adapter. */
struct arrival {
    struct list_head link;
    unsigned long due_jiffies;
    u16 pkey_index;
    struct packet packet;
};

static DEFINE_SPINLOCK(queue_lock); /* guards every queue */
static struct platform_device *slot;
static struct adapter *adapter; /* changes under the lock of the module's parameters */

static bool virtual_function;
module_param(virtual_function, bool, 0444);
MODULE_PARM_DESC(virtual_function, "Refuse all subnet management, as an mlx5 function does");

static unsigned int default_pkey_index;
module_param(default_pkey_index, uint, 0444);
MODULE_PARM_DESC(default_pkey_index, "If not 0, another partition takes index 0");

static bool counts_own_traffic;
module_param(counts_own_traffic, bool, 0444);
MODULE_PARM_DESC(counts_own_traffic, "sysfs shows other traffic than the PMA, as mlx5 may");

static bool ignores_queries;
module_param(ignores_queries, bool, 0644);
MODULE_PARM_DESC(ignores_queries, "The PMA gives no reply to a MAD, while sysfs still works");

static int set_membership(const char *text, const struct kernel_param *parameter)
{
    struct ib_event event = {.event = IB_EVENT_PKEY_CHANGE, .element.port_num = OWN_PORT};
    int err = param_set_bool(text, parameter);

    if (err || !adapter)
        return err;
    event.device = &adapter->base;
    ib_dispatch_event(&event);
    return 0;
}

static bool limited_member;
module_param_call(limited_member, set_membership, param_get_bool, &limited_member, 0644);
MODULE_PARM_DESC(limited_member, "The port is a limited member of the default partition");

static u16 pkey_at(u16 index)
{
    if (index == default_pkey_index)
        return limited_member ? IB_DEFAULT_PKEY_PARTIAL : IB_DEFAULT_PKEY_FULL;
    return index == 0 ? OTHER_PKEY : 0;
}

static int query_device(struct ib_device *device, struct ib_device_attr *attributes,
                        struct ib_udata *user)
{
    firmware_count(QUERY_DEVICE);
    attributes->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
    attributes->max_cqe = MAX_COMPLETIONS;
    attributes->max_pkeys = PKEY_TABLE_SIZE;
    attributes->sys_image_guid = device->node_guid;
    return 0;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attributes)
{
    firmware_count(QUERY_PORT);
    *attributes = (struct ib_port_attr){
        .state = IB_PORT_ACTIVE,
        .phys_state = IB_PORT_PHYS_STATE_LINK_UP,
        .lid = OWN_LID,
        .sm_lid = MANAGER_LID,
        .gid_tbl_len = 1,
        .pkey_tbl_len = PKEY_TABLE_SIZE,
        .active_width = IB_WIDTH_4X,
        .active_speed = IB_SPEED_HDR,
        .max_mtu = IB_MTU_4096,
        .active_mtu = IB_MTU_4096,
    };
    return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port,
                              struct ib_port_immutable *immutable)
{
    *immutable = (struct ib_port_immutable){
        .gid_tbl_len = 1,
        .pkey_tbl_len = PKEY_TABLE_SIZE,
        .core_cap_flags = RDMA_CORE_PORT_IBA_IB,
        .max_mad_size = IB_MGMT_MAD_SIZE,
    };
    return 0;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
    firmware_count(QUERY_PKEY);
    *pkey = pkey_at(index);
    return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
    firmware_count(QUERY_GID);
    gid->global.subnet_prefix = cpu_to_be64(SUBNET_PREFIX);
    gid->global.interface_id = cpu_to_be64(OWN_GUID);
    return 0;
}

static void halve_bytes(struct ib_pma_portcounters_ext *counters)
{
    counters->port_xmit_data = cpu_to_be64(be64_to_cpu(counters->port_xmit_data) / 2);
    counters->port_rcv_data = cpu_to_be64(be64_to_cpu(counters->port_rcv_data) / 2);
}

/* The kernel offers the driver every MAD that arrives, replies included. */
static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
                       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
                       size_t *reply_size, u16 *reply_pkey_index)
{
    if (request->mad_hdr.method != IB_MGMT_METHOD_GET)
        return IB_MAD_RESULT_SUCCESS;
    firmware_count(PROCESS_MAD);
    /* Only a request from sysfs comes without a completion. */
    if (ignores_queries && wc && request->mad_hdr.mgmt_class == IB_MGMT_CLASS_PERF_MGMT)
        return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
    if (virtual_function && request->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
        return IB_MAD_RESULT_FAILURE;
    *reply = *request;
    subnet_answer_locally(reply);
    if (counts_own_traffic && !wc && reply->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
        halve_bytes((struct ib_pma_portcounters_ext *)((struct ib_pma_mad *)reply)->data);
    return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct completion_queue *completion_queue_of(struct ib_cq *cq)
{
    return container_of(cq, struct completion_queue, base);
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attributes,
                     struct ib_udata *user)
{
    INIT_KFIFO(completion_queue_of(cq)->completions);
    return 0;
}

static int poll_cq(struct ib_cq *cq, int count, struct ib_wc *completions)
{
    return kfifo_out_spinlocked(&completion_queue_of(cq)->completions, completions, count,
                                &queue_lock);
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags notify)
{
    struct completion_queue *queue = completion_queue_of(cq);
    unsigned long flags;
    bool has_more;

    spin_lock_irqsave(&queue_lock, flags);
    queue->wants_notice = true;
    has_more = !kfifo_is_empty(&queue->completions);
    spin_unlock_irqrestore(&queue_lock, flags);
    return has_more && (notify & IB_CQ_REPORT_MISSED_EVENTS);
}

static void add_completion(struct ib_cq *cq, struct ib_wc completion)
{
    struct completion_queue *queue = completion_queue_of(cq);

    lockdep_assert_held(&queue_lock);
    WARN_ON(!kfifo_put(&queue->completions, completion));
    if (queue->wants_notice) {
        queue->wants_notice = false;
        cq->comp_handler(cq, cq->cq_context);
    }
}

/* A datagram that finds no buffer is lost. Each buffer starts with room for a GRH. */
static void deliver(struct queue_pair *pair, const struct arrival *arrival)
{
    const struct packet *packet = &arrival->packet;
    struct ib_wc completion = {
        .opcode = IB_WC_RECV,
        .byte_len = sizeof(struct ib_grh) + sizeof(packet->mad),
        .qp = &pair->base,
        .src_qp = packet->queue_pair,
        .slid = packet->lid,
        .port_num = OWN_PORT,
        .pkey_index = arrival->pkey_index,
    };
    struct receive receive;

    if (!kfifo_get(&pair->receives, &receive))
        return;
    memcpy(receive.buffer + sizeof(struct ib_grh), &packet->mad, sizeof(packet->mad));
    completion.wr_cqe = receive.cqe;
    add_completion(pair->base.recv_cq, completion);
}

static void deliver_due_arrivals(struct work_struct *work)
{
    struct queue_pair *pair = container_of(work, struct queue_pair, delivery.work);
    unsigned long now = jiffies;
    struct arrival *arrival, *next;

    spin_lock_irq(&queue_lock);
    list_for_each_entry_safe(arrival, next, &pair->arrivals, link) {
        if (time_before(now, arrival->due_jiffies)) {
            schedule_delayed_work(&pair->delivery, arrival->due_jiffies - now);
            break;
        }
        deliver(pair, arrival);
        list_del(&arrival->link);
        kfree(arrival);
    }
    spin_unlock_irq(&queue_lock);
}

static void add_arrival(struct queue_pair *pair, struct arrival *arrival)
{
    struct arrival *later;

    lockdep_assert_held(&queue_lock);
    arrival->due_jiffies = jiffies + msecs_to_jiffies(arrival->packet.delay_ms);
    list_for_each_entry(later, &pair->arrivals, link)
        if (time_after(later->due_jiffies, arrival->due_jiffies))
            break;
    list_add_tail(&arrival->link, &later->link);
    mod_delayed_work(system_wq, &pair->delivery, 0);
}

static struct queue_pair *queue_pair_of(struct ib_qp *qp)
{
    return container_of(qp, struct queue_pair, base);
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attributes, struct ib_udata *user)
{
    struct queue_pair *pair = queue_pair_of(qp);

    if (attributes->qp_type != IB_QPT_SMI && attributes->qp_type != IB_QPT_GSI)
        return -EOPNOTSUPP;
    qp->qp_num = attributes->qp_type == IB_QPT_SMI ? 0 : 1;
    INIT_LIST_HEAD(&pair->arrivals);
    INIT_DELAYED_WORK(&pair->delivery, deliver_due_arrivals);
    INIT_KFIFO(pair->receives);
    return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *user)
{
    struct queue_pair *pair = queue_pair_of(qp);
    struct arrival *arrival, *next;

    cancel_delayed_work_sync(&pair->delivery);
    list_for_each_entry_safe(arrival, next, &pair->arrivals, link)
        kfree(arrival);
    return 0;
}

static struct address_handle *address_handle_of(struct ib_ah *ah)
{
    return container_of(ah, struct address_handle, base);
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attributes, struct ib_udata *user)
{
    address_handle_of(ah)->lid = rdma_ah_get_dlid(attributes->ah_attr);
    return 0;
}

/* The kernel asks this when it matches a reply to its request. */
static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attributes)
{
    *attributes = (struct rdma_ah_attr){.type = ah->type};
    rdma_ah_set_dlid(attributes, address_handle_of(ah)->lid);
    rdma_ah_set_port_num(attributes, OWN_PORT);
    return 0;
}

/* The device is registered without DMA, so the addresses of work requests are plain pointers. */
static void read_packet(struct packet *packet, const struct ib_ud_wr *request)
{
    size_t length = 0;

    packet->lid = address_handle_of(request->ah)->lid;
    packet->pkey = pkey_at(request->pkey_index);
    packet->queue_pair = request->remote_qpn;
    for (int i = 0; i < request->wr.num_sge; i++) {
        const struct ib_sge *piece = &request->wr.sg_list[i];
        size_t taken = min_t(size_t, piece->length, sizeof(packet->mad) - length);

        memcpy((u8 *)&packet->mad + length, (const void *)piece->addr, taken);
        length += taken;
    }
}

/* The MAD layer posts one request at a time, here and in post_recv(). */
static int post_send(struct ib_qp *qp, const struct ib_send_wr *request,
                     const struct ib_send_wr **refused)
{
    struct ib_wc completion = {.wr_cqe = request->wr_cqe, .opcode = IB_WC_SEND, .qp = qp};
    struct arrival *arrival;
    unsigned long flags;

    *refused = request;
    if (virtual_function && qp->qp_type == IB_QPT_SMI)
        return -EPERM;
    arrival = kzalloc(sizeof(*arrival), GFP_ATOMIC);
    if (!arrival)
        return -ENOMEM;
    arrival->pkey_index = ud_wr(request)->pkey_index;
    read_packet(&arrival->packet, ud_wr(request));

    spin_lock_irqsave(&queue_lock, flags);
    add_completion(qp->send_cq, completion);
    if (subnet_exchange(&arrival->packet))
        add_arrival(queue_pair_of(qp), arrival);
    else
        kfree(arrival);
    spin_unlock_irqrestore(&queue_lock, flags);
    return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *request,
                     const struct ib_recv_wr **refused)
{
    struct receive receive = {request->wr_cqe, (u8 *)request->sg_list[0].addr};

    *refused = request;
    if (!kfifo_in_spinlocked(&queue_pair_of(qp)->receives, &receive, 1, &queue_lock))
        return -ENOMEM;
    return 0;
}

/* The kernel gives no MAD service to a device that lacks the verbs from here on. */

static int keep_no_pd_state(struct ib_pd *pd, struct ib_udata *user)
{
    return 0;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attributes, int mask,
                     struct ib_udata *user)
{
    return 0;
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *user)
{
    return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
    return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
    return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
                                 struct ib_udata *user)
{
    return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *user)
{
    return -EOPNOTSUPP;
}

static const struct ib_device_ops verbs = {
    .owner = THIS_MODULE,
    .driver_id = RDMA_DRIVER_UNKNOWN,
    .query_device = query_device,
    .query_port = query_port,
    .get_port_immutable = get_port_immutable,
    .query_pkey = query_pkey,
    .query_gid = query_gid,
    .process_mad = process_mad,
    .alloc_pd = keep_no_pd_state,
    .dealloc_pd = keep_no_pd_state,
    .create_cq = create_cq,
    .destroy_cq = destroy_cq,
    .poll_cq = poll_cq,
    .req_notify_cq = req_notify_cq,
    .create_qp = create_qp,
    .modify_qp = modify_qp,
    .destroy_qp = destroy_qp,
    .create_ah = create_ah,
    .query_ah = query_ah,
    .destroy_ah = destroy_ah,
    .post_send = post_send,
    .post_recv = post_recv,
    .get_dma_mr = get_dma_mr,
    .reg_user_mr = reg_user_mr,
    .dereg_mr = dereg_mr,
    INIT_RDMA_OBJ_SIZE(ib_ah, address_handle, base),
    INIT_RDMA_OBJ_SIZE(ib_cq, completion_queue, base),
    INIT_RDMA_OBJ_SIZE(ib_pd, protection_domain, base),
    INIT_RDMA_OBJ_SIZE(ib_qp, queue_pair, base),
};

static void set_adapter(struct adapter *plugged_in)
{
    kernel_param_lock(THIS_MODULE);
    adapter = plugged_in;
    kernel_param_unlock(THIS_MODULE);
}

static int register_adapter(void)
{
    struct adapter *fresh = ib_alloc_device(adapter, base);
    int err;

    if (!fresh)
        return -ENOMEM;
    fresh->base.node_type = RDMA_NODE_IB_CA;
    fresh->base.node_guid = cpu_to_be64(OWN_GUID);
    fresh->base.phys_port_cnt = 1;
    fresh->base.num_comp_vectors = 1;
    fresh->base.dev.parent = &slot->dev;
    strscpy(fresh->base.node_desc, OWN_DESCRIPTION, sizeof(fresh->base.node_desc));
    ib_set_device_ops(&fresh->base, &verbs);
    ib_set_device_ops(&fresh->base, &firmware_files);
    err = ib_register_device(&fresh->base, "mlx5_0", NULL);
    if (err)
        ib_dealloc_device(&fresh->base);
    else
        set_adapter(fresh);
    return err;
}

static int __init plug_in(void)
{
    int err;

    if (default_pkey_index >= PKEY_TABLE_SIZE)
        return -EINVAL;
    slot = platform_device_register_simple(KBUILD_MODNAME, 0, NULL, 0);
    if (IS_ERR(slot))
        return PTR_ERR(slot);
    err = register_adapter();
    if (err)
        platform_device_unregister(slot);
    return err;
}

static void __exit pull_out(void)
{
    struct ib_device *device = &adapter->base;

    set_adapter(NULL);
    ib_unregister_device(device);
    ib_dealloc_device(device);
    platform_device_unregister(slot);
}

module_init(plug_in);
module_exit(pull_out);
MODULE_DESCRIPTION("An InfiniBand adapter with a canned subnet, for the tests of ibwatch");
MODULE_LICENSE("Dual MIT/GPL");
