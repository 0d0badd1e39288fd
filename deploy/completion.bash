# shellcheck shell=bash
# Generated from the tables of commands and settings by the docs target of CMake.

_ibwatch() {
    local -A options choices
    local commands='
        serve dump check top rules topology trace explain ping bandwidth verify inventory events
        report silence repaired accept bundle probe config
    '
    options[serve]='--bundle='
    options[dump]='--output='
    options[check]='--scope= --json --url= --bundle= --sample='
    options[top]='--url= --bundle= --scope= --sort= --filter= --errors-only --delay= --batch --count= --limit='
    options[rules]='--output='
    options[topology]='--output= --format= --bundle='
    options[trace]='--json --url='
    options[explain]='--json --job= --since= --until= --url='
    options[ping]='--count= --json'
    options[bandwidth]='--duration= --min-rate= --json'
    options[verify]='--output= --format= --json --url= --bundle='
    options[inventory]='--output= --format= --json --scope= --url= --bundle='
    options[events]='--since= --until= --kind= --follow --json --url= --bundle='
    options[report]='--output= --format= --since= --until='
    options[silence]='--for= --reason= --alert= --list --end= --json --url='
    options[repaired]=''
    options[accept]='--dry-run --scope='
    options[bundle]='--output= --since= --url= --sample='
    options[probe]=''
    options[config]='--check --bundle='
    local settings='
        --config.file= --log.level= --web.listen-address= --web.tls-cert-file= --web.tls-key-file=
        --web.tls-client-ca-file= --web.users= --web.max-connections= --web.request-timeout=
        --path.sysfs= --path.procfs= --path.state= --collector.ports --no-collector.ports
        --collector.pma --no-collector.pma --collector.sm --no-collector.sm --collector.pcie
        --no-collector.pcie --collector.hwmon --no-collector.hwmon --collector.ethtool
        --no-collector.ethtool --collector.ipoib --no-collector.ipoib --collector.bond
        --no-collector.bond --collector.fabric --no-collector.fabric --collector.phy
        --no-collector.phy --collector.routes --no-collector.routes --collector.partitions
        --no-collector.partitions --host.interval= --host.max-age= --host.timeout= --host.include=
        --host.exclude= --host.roles= --mad.timeout= --sm.interval= --ethtool.virtual-functions
        --no-ethtool.virtual-functions --fabric.interval= --fabric.discovery-interval=
        --fabric.state-interval= --fabric.ports= --fabric.subnet-names= --fabric.counters=
        --fabric.series= --fabric.node-name-map= --fabric.topology= --fabric.shard=
        --fabric.m-key-file= --fabric.reset-saturated --no-fabric.reset-saturated --phy.interval=
        --phy.per-lane --no-phy.per-lane --routes.interval= --partitions.interval=
        --partitions.file= --jobs.slurmrestd= --jobs.token-file= --jobs.interval= --jobs.timeout=
        --jobs.keep-for= --jobs.users --no-jobs.users --jobs.tls-ca-file= --jobs.tls-cert-file=
        --jobs.tls-key-file= --expect.ports= --expect.rate= --expect.link-layer=
        --expect.ipoib-mode= --expect.ipoib-mtu= --expect.tcp-buffer= --baseline.forget-after=
        --journal.retention= --journal.max-size= --alerts.alertmanager= --alerts.webhook=
        --alerts.alertmanager-credentials-file= --alerts.webhook-credentials-file=
        --alerts.slack-url-file= --alerts.smtp= --alerts.mail-to= --alerts.mail-from=
        --alerts.smtp-credentials-file= --alerts.syslog= --alerts.send-info --no-alerts.send-info
        --alerts.group-wait= --alerts.tls-ca-file= --alerts.tls-cert-file= --alerts.tls-key-file=
        --alerts.timeout= --alerts.resend-interval= --alerts.queue-limit= --alerts.labels=
        --alerts.hold= --alerts.severity= --alerts.disable= --alerts.ignore= --alerts.symbol-window=
        --alerts.symbol-minimum= --alerts.symbol-warning-ratio= --alerts.symbol-critical-ratio=
        --alerts.error-window= --alerts.bad-packets= --alerts.link-faults= --alerts.discards=
        --alerts.flap-window= --alerts.flaps= --alerts.stable-period= --alerts.failover-window=
        --alerts.temperature-margin= --client.credentials-file= --client.tls-ca-file=
        --client.tls-cert-file= --client.tls-key-file= --client.timeout= --snmp.agentx=
        --snmp.fabric-ports --no-snmp.fabric-ports --snmp.root-oid=
    '
    choices['check --scope']='host fabric'
    choices['top --scope']='host fabric'
    choices['top --sort']='errors flaps congestion stalled throughput'
    choices['topology --format']='ibnetdiscover json dot csv slurm'
    choices['verify --format']='table csv json'
    choices['inventory --format']='table csv json'
    choices['inventory --scope']='host fabric'
    choices['report --format']='html markdown json'
    choices['accept --scope']='host fabric'
    choices[--log.level]='error warning info debug'
    choices[--fabric.series]='full compact'
    choices[--expect.ipoib-mode]='any datagram connected'

    # To bash, --flag=value is three words.
    local word=${COMP_WORDS[COMP_CWORD]} flag='' command='' earlier words
    [[ $word != = ]] || flag=${COMP_WORDS[COMP_CWORD - 1]} word=''
    [[ ${COMP_WORDS[COMP_CWORD - 1]} != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -n $command || -z $earlier || -z ${options[$earlier]+set} ]] || command=$earlier
    done
    if [[ -n $flag ]]; then
        words=${choices[$command $flag]-${choices[$flag]-}}
    elif [[ -z $command && $word != -* ]]; then
        words=$commands
    else
        words="--help --version ${options[${command:-serve}]} $settings"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true
}

complete -o default -F _ibwatch ibwatch
